"""Keeps the user's code from real models. Every command that runs such code takes these values."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from arena import dialects
from arena.dialects.hosts import HOSTS
from arena.dialects.neutral import Response
from arena.provider import dotenv
from arena.provider.secrets import Secrets, holds_key, passwords_in
from arena.provider.server import Handler, HttpRequest

DUMMY_KEY = "local-key"

# Hosts that take OpenAI's chat completions, and the variables in which clients look for each.
_COMPATIBLE = {
    "api.groq.com": ("GROQ_BASE_URL", "GROQ_API_BASE"),
    "api.mistral.ai": ("MISTRAL_BASE_URL", "MISTRAL_API_BASE", "MISTRAL_AZURE_API_BASE"),
    "api.deepseek.com": ("DEEPSEEK_BASE_URL", "DEEPSEEK_API_BASE"),
    "api.x.ai": ("XAI_BASE_URL", "XAI_API_BASE"),
    "openrouter.ai": ("OPENROUTER_BASE_URL", "OPENROUTER_API_BASE"),
    "api.together.ai": ("TOGETHER_BASE_URL", "TOGETHER_AI_API_BASE"),
    "api.fireworks.ai": ("FIREWORKS_BASE_URL", "FIREWORKS_API_BASE"),
    "api.cerebras.ai": ("CEREBRAS_BASE_URL", "CEREBRAS_API_BASE"),
}
_USUAL_KEYS = (
    *("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY"),
    *("GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GROQ_API_KEY", "MISTRAL_API_KEY"),
    *("DEEPSEEK_API_KEY", "XAI_API_KEY", "OPENROUTER_API_KEY", "TOGETHER_API_KEY"),
    *("FIREWORKS_API_KEY", "CEREBRAS_API_KEY"),
)
_VENDORS = (
    "AI21|AI_GATEWAY|ANTHROPIC|ANYSCALE|AZURE_AI|BASETEN|BEDROCK|CEREBRAS|CLAUDE|COHERE|DASHSCOPE"
    "|DEEPINFRA|DEEPSEEK|FIREWORKS|GEMINI|GENAI|GENERATIVE_AI|GROK|GROQ|HUGGING_?FACE|HYPERBOLIC"
    "|KIMI|LLAMA|LLM|MINIMAX|MISTRAL|MOONSHOT|NEBIUS|NOVITA|NVIDIA|OPENAI|OPENROUTER|PERPLEXITY"
    "|PORTKEY|PPLX|QWEN|REPLICATE|SAMBANOVA|SILICONFLOW|TOGETHER|VERTEX|WATSONX|XAI|ZAI|ZHIPU"
)
_A_MODELS_KEY = re.compile(
    rf"\w*({_VENDORS})\w*(KEY|TOKEN)|AZURE_API_KEY|CO_API_KEY|\w+_OIDC_TOKEN|AWS_SESSION_TOKEN"
)
_OTHER_HOSTS = re.compile(  # with those whose addresses hold a region or an account
    r"^bedrock-runtime[.-]|aiplatform\.(\w+\.rep\.)?googleapis\.com$|^dashscope[.-]"
    r"|\.(openai|ai|cognitiveservices)\.azure\.com$|^ollama\.com$|^ai-gateway\.\w+\.sh$"
    r"|\bapi\.(ai21|cohere|deepinfra|minimax|moonshot|nvidia|perplexity|sambanova|together|z)\.\w+$"
)
_KEY_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY")


def is_a_models_key(name: str) -> bool:
    """Whether this variable holds a model provider's key. `holds_key` takes any service's."""
    is_known = any(name in host.key_envs for host in HOSTS.values())
    return is_known or _A_MODELS_KEY.fullmatch(name) is not None


def stand_in_keys(names: Iterable[str] = ()) -> dict[str, str]:
    """A stand-in for the usual providers' keys, and for each of these variables that holds one."""
    named = sorted(name for name in names if holds_key(name) or is_a_models_key(name))
    return dict.fromkeys([*_USUAL_KEYS, *named], DUMMY_KEY)


def simulated(variables: Mapping[str, str], address: str) -> dict[str, str]:
    """What to set over these variables, so that clients ask the model at `address`, with no key."""
    own = set(variables).union(*dotenv.settings())
    # No other key is added, since an application may choose its provider by the keys that it has.
    changes = dict.fromkeys(sorted(filter(is_a_models_key, own)), DUMMY_KEY)
    for dialect in dialects.BY_NAME.values():
        changes |= dialect.sdk_variables(address + dialect.base_path, DUMMY_KEY)
    for host, names in _COMPATIBLE.items():
        changes |= dict.fromkeys(names, f"{address}/{host}/v1")
    # Some of Azure's clients raise if one of OpenAI's own addresses is set too.
    plain = ("OPENAI_BASE_URL", "OPENAI_API_BASE")
    if "AZURE_OPENAI_ENDPOINT" in own and not own & {*plain, "OPENAI_API_KEY"}:
        return {name: value for name, value in changes.items() if name not in plain}
    return changes


def guarded(
    variables: Mapping[str, str], address: str, direct: Sequence[str] = (), proxy: str = ""
) -> dict[str, str]:
    """The whole environment of an application whose `Guard` is at `address`.

    Clients go to the `direct` hosts themselves, and to all others through `proxy` or the guard.
    """
    kept = {name: value for name, value in variables.items() if name.upper() != "ALL_PROXY"}
    proxies = dict.fromkeys(_PROXIES, proxy or address)
    proxies["NO_PROXY"] = ",".join([urlsplit(address).netloc, *direct])
    return {
        **kept,
        **simulated(variables, address),
        **proxies,
        **{name.lower(): value for name, value in proxies.items()},
        "NODE_USE_ENV_PROXY": "1",
    }


def secrets_of(sent: Iterable[str] = ()) -> Secrets:
    """The keys and passwords in the environment and in `.env`, and the keys that a client sent."""
    found = list(sent)
    for variables in (os.environ, *dotenv.settings()):
        found += (value for name, value in variables.items() if is_a_models_key(name))
        found += passwords_in(variables)
    return Secrets((), found)


def model_hosts() -> list[str]:
    """The providers whose address is the same for everyone."""
    named = (urlsplit(host.base_url).netloc for host in HOSTS.values() if host.base_url)
    return sorted({*named, *_COMPATIBLE})


def is_a_models(address: str) -> bool:
    """Of a host, with or without a path. Through HTTPS, a proxy learns the host alone."""
    parts = urlsplit(f"//{address}")
    host = parts.hostname or ""
    is_known = host in model_hosts() or _OTHER_HOSTS.search(host) is not None
    return is_known or dialects.for_path(parts.path) is not None


class Guard:
    """Stands before the provider. It forwards nothing, to any address."""

    def __init__(self, provider: Handler) -> None:
        self._provider = provider
        self.address = ""  # its own, once it listens
        self.refused: dict[str, None] = {}  # in order, with no query and no password
        self.keys: set[str] = set()  # that clients sent, to be masked if they print them too

    async def __call__(self, http: HttpRequest) -> Response:
        sent = (http.headers.get(name, "").rpartition(" ")[2] for name in _KEY_HEADERS)
        self.keys.update(key for key in sent if key != DUMMY_KEY)
        if http.path.startswith(f"{self.address}/"):  # from a client that ignores NO_PROXY
            http = replace(http, path=http.path.removeprefix(self.address))
        if http.path.startswith("/") or http.unreadable:
            return await self._provider(http)
        parts = urlsplit(f"//{http.path}" if http.method == "CONNECT" else http.path)
        host = parts.netloc.rpartition("@")[2]
        self.refused[host + parts.path] = None
        message = f"arena audit refused this request to {host}. See --allow-host."
        return Response(403, json.dumps({"error": {"message": message}}))
