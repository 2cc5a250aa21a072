"""Which of Bedrock and Ollama a project uses, and that a check of a named type then runs there."""

import pytest

from arena import api
from arena.commands.pairings import hosted_models
from arena.project.layout import find_project

CLAUDE = "us.anthropic.claude-sonnet-4-6"
RATING = """{"type": "object", "additionalProperties": false, "required": ["stars"],
"properties": {"stars": {"type": "integer", "minimum": 1}}}"""


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (f'MODEL = "{CLAUDE}"', {"bedrock": [CLAUDE]}),
        (f'ask("bedrock/converse/{CLAUDE}")', {"bedrock": [CLAUDE]}),
        ('import boto3\nboto3.client("bedrock-runtime")', {"bedrock": []}),
        ('ask("ollama_chat/llama3.1")', {"ollama": ["llama3.1"]}),
        ('import ollama\nM = "qwen3:8b"\nollama.chat(model=M)', {"ollama": ["qwen3:8b"]}),
        ("from acme import ChatOllama as Chat\nChat(model=settings.name)", {"ollama": []}),
        ('import boto3\nboto3.client("s3")  # not bedrock or ollama', {}),
        (
            'bedrock_depth = {"bedrock": "meta.json", "ollama/ollama:latest is big": "amazon.com"}',
            {},
        ),
        ('a = ["bedrock:InvokeModel", "ollama:11434", "ollama://x", "bedrock/map.png"]', {}),
        ('from acme import OllamaEmbeddings\nOllamaEmbeddings("amazon.titan-embed-text-v2:0")', {}),
        ("import ollama(", {}),
    ],
)
def test_what_code_names(write, tmp_path, code, expected):
    write("pyproject.toml", '[project]\nname = "bedrock"\ndependencies = ["boto3"]\n')
    write("app.py", code)
    assert hosted_models(find_project(tmp_path), ()) == expected


def test_what_a_project_depends_on(write, tmp_path):
    write("pyproject.toml", '[project]\ndependencies = ["anthropic[bedrock]"]\n')
    write("requirements.txt", "langchain-ollama==1.0\n")
    assert hosted_models(find_project(tmp_path), ()) == {"bedrock": [], "ollama": []}


@pytest.mark.parametrize(
    ("settings", "flags", "dialects"),
    [
        ("", (), {"openai-chat", "openai-responses", "anthropic", "gemini", "bedrock"}),
        ('models = ["amazon.nova-pro-v1:0"]', (), {"bedrock"}),
        ('models = ["gpt-4.1"]', (), {"openai-chat", "openai-responses"}),
        ("", ("--dialect", "gemini"), {"gemini"}),
    ],
)
def test_a_named_schema_goes_there_unless_the_user_chose(
    cli, write, tmp_path, settings, flags, dialects
):
    write("pyproject.toml", f"[tool.arena]\n{settings}\n")
    write("app.py", f'MODEL = "{CLAUDE}"')
    write("rating.json", RATING)
    done = cli("check", "rating.json", "--entry", "raw", "--out", "R", "--full", *flags)
    assert {target.dialect for target in api.Run(tmp_path / "R").targets} == dialects
    assert ("BS-BOUNDS" in done.stdout) == ("bedrock" in dialects)
