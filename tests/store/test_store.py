import tempfile
from contextlib import closing
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from arena.model import Call, Evidence, Exchange, Raised
from arena.store.evidence import EvidenceReader, EvidenceWriter

texts = st.text('ab\n\ud800é"\\', max_size=12)
bodies = texts | st.sampled_from([b"", b"a", b"\x00\xff\n"])
exchanges = st.builds(Exchange, texts, bodies, st.just(200), bodies, st.none() | texts)
evidences = st.builds(
    Evidence,
    st.lists(exchanges, max_size=4).map(tuple),
    value=st.none() | st.just("null"),
    exception=st.none() | st.builds(Raised, texts, texts, texts, st.tuples(texts)),
    tool_runs=st.lists(st.builds(Call, texts, texts), max_size=2).map(tuple),
    class_schema=st.none() | st.just({}),
)


@given(st.dictionaries(texts, evidences, max_size=4))
def test_evidence_reads_back_as_it_was_written(trials):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "evidence.jsonl")
        for key, evidence in trials.items():
            with closing(EvidenceWriter(file)) as writer:
                writer.append(key, evidence)
        assert {key: EvidenceReader(file).read(key) for key in trials} == trials


def test_a_repeated_or_growing_body_is_stored_once(tmp_path):
    opening = "x" * 10_000
    growing = tuple(Exchange("/", f"[{opening}{', more' * n}]", 200, "ok") for n in range(20))
    with closing(EvidenceWriter(file := tmp_path / "evidence.jsonl")) as writer:
        for key in "abc":
            writer.append(key, Evidence(growing))
    assert file.read_text().count(opening) == 1
