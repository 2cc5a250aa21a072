"""No trial is lost or doubled: by an interruption, by a second command, or in shards."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from arena.errors import InputError
from arena.report import export
from arena.run.engine import run
from arena.run.options import RunOptions
from arena.store.reader import Run
from tests.run.test_workers import wait_until

pytestmark = pytest.mark.long

RUN = ("run", "mishaps")
RESUME = (*RUN, "--out", "R", "--resume")


def content(folder):
    """Every row, with the bodies of its exchanges."""
    run = Run(folder)
    return [
        (row, [(x.request, x.reply) for x in run.evidence(row).exchanges])
        for row in sorted(run.rows(), key=lambda row: row["key"])
    ]


@pytest.fixture
def whole(cli, mishaps, project):
    mishaps(*["fine"] * 12)
    cli(*RUN, "--out", "whole")
    return content(project / "whole")


@pytest.mark.parametrize(("trials", "evidence"), [(0.5, 1), (0.3, 0.6), (0, 0.5), (0, 0)])
def test_torn_files_resume_to_the_uninterrupted_result(cli, project, whole, trials, evidence):
    folder = (project / "whole").rename(project / "R")
    for name, share in {"trials.jsonl": trials, "evidence.jsonl": evidence}.items():
        os.truncate(folder / name, max(int((folder / name).stat().st_size * share) - 3, 0))
    assert "Unfinished" in cli("report", "R").stdout
    cli(*RESUME)
    assert content(folder) == whole


def test_resume_runs_only_what_is_missing_or_in_error(cli, mishaps, project):
    mishaps("fine", f"need {project / 'mended'}", "fine")
    cli(*RESUME, exits=3)
    (project / "mended").touch()
    cli(*RESUME)
    assert [row["outcome"] for row, _ in content(project / "R")] == ["passed_through"] * 3
    lines = (project / "R" / "evidence.jsonl").read_text().splitlines()
    attempts = [json.loads(line)["key"].split("|")[1] for line in lines if line[2:5] == "key"]
    assert attempts == ["c0", "c1", "c2", "c1"]


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_a_full_disk_is_a_message_and_resumes(cli, mishaps, project):
    import resource

    mishaps(*["fine"] * 60)
    cli(*RUN, "--out", "whole")
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))  # noqa: E731
    stopped = cli(*RESUME, exits=3, preexec_fn=limit)
    assert "--resume" in stopped.stderr and "Traceback" not in stopped.stderr
    assert 0 < len(content(project / "R")) < 60
    cli(*RESUME)
    assert content(project / "R") == content(project / "whole")


@pytest.mark.parametrize(
    ("file", "named"),
    [
        ("arenas/mishaps/arena.toml", "mishaps › files › arena.toml changed"),
        ("adapters/probe/adapter.py", "probe › files changed"),
    ],
)
def test_resume_refuses_after_a_change_and_names_it(cli, project, whole, file, named):
    with (project / file).open("a") as changed:
        changed.write("# edited\n")
    assert named in cli(*RUN, "--out", "whole", "--resume", exits=2).stderr
    assert content(project / "whole") == whole


def test_out_never_overwrites(cli, project, whole, write):
    assert "holds another run" in cli(*RUN, "--out", "whole", exits=2).stderr
    notes = write("mine/notes.txt", "keep")
    assert "is not empty" in cli(*RUN, "--out", "mine", "--resume", exits=2).stderr
    assert "is a file" in cli(*RUN, "--out", notes, exits=2).stderr
    assert content(project / "whole") == whole and notes.read_text() == "keep"


def test_two_commands_cannot_write_one_folder(cli, mishaps, project):
    mishaps("hang")
    first = subprocess.Popen([sys.executable, "-m", "arena", *RESUME], cwd=project)
    try:
        assert wait_until((project / "R" / "trials.jsonl").exists)
        assert "another command is writing here" in cli(*RESUME, exits=2).stderr
    finally:
        first.kill()
        first.wait()


def test_order_and_jobs_change_nothing(cli, project, whole):
    cli(*RUN, "--out", "R", "--shuffle", 5, "--jobs", 3)
    assert content(project / "R") == whole
    assert [row["case"] for row in Run(project / "R").rows()] != [f"c{n}" for n in range(12)]


def test_shards_merge_into_the_whole_and_faults_are_named(cli, project, whole):
    for index in (1, 2, 3):
        cli(*RUN, "--shard", f"{index}/3", "--out", f"s{index}")
    cli(*RUN, "--shard", "3/3", "--out", "other", "--model", "another")

    def refusal(*shards):
        return cli("merge", *shards, "--out", "R", exits=2).stderr

    assert "shard 2/3 is missing" in refusal("s1", "s3")
    assert "shard 1/3 is doubled" in refusal("s1", "s1", "s2", "s3")
    assert "other: is from another configuration" in refusal("s1", "s2", "other")
    cli("merge", "s3", "s1", "s2", "--out", "R")
    assert content(project / "R") == whole
    assert cli("report", "R").stdout == cli("report", "whole").stdout
    os.truncate(project / "s2" / "trials.jsonl", 10)
    assert "has 0 of its 4 trials" in refusal("s1", "s2", "s3")


def test_a_newer_format_gets_a_clear_message(cli, project, whole):
    header = project / "whole" / "run.json"
    header.write_text(json.dumps(json.loads(header.read_text()) | {"format": 99}))
    assert "upgrade arena" in cli("report", "whole", exits=2).stderr


def test_score_judges_the_evidence_again_without_the_projects_files(cli, project, whole):
    trials = project / "whole" / "trials.jsonl"
    trials.write_text(trials.read_text().replace("passed_through", "raised", 1))
    (project / "arenas").rename(project / "gone")
    (project / "adapters").rename(project / "gone too")
    cli("score", "whole")
    assert content(project / "whole") == whole


@pytest.mark.parametrize(
    ("file", "old", "new", "place"),
    [
        ("trials.jsonl", '"calls": 1', '"calls": "1"', "line 1"),
        ("trials.jsonl", '"arena": "mishaps"', '"arena": "Mishaps"', "line 1"),
        ("trials.jsonl", "}\n", "},\n", "line 1"),
        ("run.json", '"entries"', '"entry"', "entries"),
    ],
)
def test_a_damaged_run_is_refused_and_never_misread(cli, project, whole, file, old, new, place):
    path = project / "whole" / file
    path.write_text(path.read_text().replace(old, new, 1))
    assert f"{file}, {place}" in cli("report", "whole", exits=2).stderr


def without(path, start):
    """Drops the first line that starts so."""
    lines = path.read_text().splitlines(keepends=True)
    lines.remove(next(line for line in lines if line.startswith(start)))
    path.write_text("".join(lines))


def replacing(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


DAMAGE = {
    "missing or damaged": [
        lambda rows, evidence: evidence.unlink(),
        lambda rows, evidence: without(evidence, '{"key"'),
        lambda rows, evidence: without(evidence, '{"body"'),
        lambda rows, evidence: replacing(evidence, '"text": "', '"text": '),
    ],
    "line 13: holds the trial of line 1 a second time": [
        lambda rows, evidence: rows.write_text(rows.read_text() * 2)
    ],
    "line 1: the trial is not what arena wrote.*missing.*`owner`": [
        lambda rows, evidence: replacing(rows, '"owner"', '"ower"')
    ],
    "line 1: the trial is not what arena wrote.*silent_failure": [
        lambda rows, evidence: replacing(rows, '"silent_failure": false', '"silent_failure": "no"')
    ],
}


def test_damage_is_named_and_resume_repairs_it(project, whole, monkeypatch):
    monkeypatch.chdir(project)
    options = RunOptions.from_flags(out="R", resume=True)
    for message, mishaps in DAMAGE.items():
        for damage in mishaps:
            folder = Path(shutil.copytree("whole", "R", dirs_exist_ok=True))
            damage(folder / "trials.jsonl", folder / "evidence.jsonl")
            with pytest.raises(InputError, match=f"(?s){message}.*--resume"):
                export.of_run(Run(folder), "html")
            run(["arenas/mishaps"], options)
            assert content(folder) == whole
