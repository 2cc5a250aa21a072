"""No framework: the schema goes out verbatim, and the text comes back untouched."""

from over_anthropic import ask_anthropic
from over_bedrock import ask_bedrock
from over_gemini import ask_gemini
from over_ollama import ask_ollama
from over_openai_chat import ask_openai_chat
from over_openai_responses import ask_openai_responses

from arena.worker import Task

DIALECTS = {
    "openai-chat": ask_openai_chat,
    "openai-responses": ask_openai_responses,
    "anthropic": ask_anthropic,
    "gemini": ask_gemini,
    "bedrock": ask_bedrock,
    "ollama": ask_ollama,
}


def ask(task: Task):
    converse = task.endpoint.pick(DIALECTS)
    return converse(task, strict=task.options.get("strict", False))
