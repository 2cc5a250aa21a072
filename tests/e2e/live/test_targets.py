import pytest

from arena.errors import InputError
from arena.load.targets import read_targets
from arena.model import Target
from arena.report.targets import flags_for

URL = "http://127.0.0.1:1/v1"
FILE = """
[[targets]]
provider = "openai"
model = "gpt-4.1"
strict = true

[[targets]]
provider = "openai"
model = "gpt-4.1"
strict = false

[[targets]]
provider = "huggingface"
model = "a/b"
host = "together"
temperature = 1
"""


def read(**given):
    nothing = dict.fromkeys(("providers", "dialects", "models", "specs", "parameters"), ())
    return read_targets(**nothing | {"file": None, "base_url": None, "stream": False} | given)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_gives_each_target_its_own_parameters(write, encoding):
    file = write("targets.toml", FILE.replace("\n", "\r\n").encode(encoding))
    assert {t.name: t.parameters for t in read(file=file, parameters=["temperature=0"])} == {
        "openai · openai-chat · gpt-4.1 · strict=true": {"temperature": 0, "strict": True},
        "openai · openai-chat · gpt-4.1 · strict=false": {"temperature": 0, "strict": False},
        "huggingface · openai-chat · a/b:together": {"temperature": 1},
    }


def test_a_target_can_be_named_again_by_its_flags():
    own = {"strict": True, "reasoning_effort": "none", "body": {"stop": ["a", "b"], "n": 1}}
    target = Target("compatible", "anthropic", "llama3:8b", False, URL, own, key_env="MY_KEY")
    assert read(specs=[flags_for(target)[1]]) == [target]


def test_one_providers_key_is_not_sent_to_anothers_address(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:2/v1")
    both = {"providers": ["openai", "compatible"], "models": ["m"]}
    assert [t.base_url for t in read(**both, base_url=URL)] == [None, URL]
    assert [t.base_url for t in read(**both)] == [None, "http://127.0.0.1:2/v1"]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"providers": ["opnai"]}, 'did you mean "openai"'),
        ({"providers": ["openai"]}, "needs a model"),
        ({"specs": ["compatible:m"]}, "needs an address"),
        ({"specs": ["openai"]}, "names no model"),
        ({"specs": ["openai:m"], "models": ["n"]}, "--model has no provider"),
        ({"specs": ["openai:m,temprature=0"]}, 'did you mean "temperature"'),
        ({"specs": ["openai:m,strict=yes"]}, "true or false"),
        ({"specs": ["openai:m,temperature=NaN"]}, "nan"),
        ({"specs": ["openai:m,host=x"]}, "no router"),
        ({"specs": ["openai:m"], "parameters": ["strict"]}, "KEY=VALUE"),
        ({"specs": ["openai:m"], "parameters": ["model=n"]}, "--model"),
        ({"specs": ["anthropic:m"], "dialects": ["gemini"]}, "does not speak gemini"),
        ({"specs": ["anthropic:m,seed=1"]}, "takes no seed"),
        ({"specs": ["huggingface:a/b"]}, "not pinned"),
        ({"specs": ["huggingface:a/b:cheapest"]}, "not pinned"),
        ({"specs": ["openai:m", "gemini:m"], "base_url": URL}, "needs one live provider"),
        ({"specs": ["compatible:m"], "base_url": "localhost:8080"}, "not an http"),
        ({"specs": ["compatible:m"], "base_url": f"{URL}/chat/completions"}, "names an endpoint"),
        ({"specs": ["openai:m,key_env=A", "openai:m,key_env=B"]}, "its own variant"),
    ],
)
def test_a_bad_target_says_how_to_mend_it(given, words):
    with pytest.raises(InputError, match=words):
        read(**given)


def test_a_bad_file_is_named_with_the_place(write):
    file = write("targets.toml", FILE.replace('host = "together"', ""))
    with pytest.raises(InputError, match=r"targets\.toml, targets #3"):
        read(file=file)


def test_a_missing_key_stops_the_command_before_anything_is_written(cli, landmark, tmp_path):
    flags = ["--target", f"anthropic:m,base_url={URL}", "--out", "run"]
    assert "ANTHROPIC_API_KEY" in cli("run", landmark, *flags, exits=2).stderr
    assert not (tmp_path / "run").exists()
