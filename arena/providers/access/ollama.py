"""The address of the user's Ollama server."""

import os
from ipaddress import ip_address

_PORT = 11434


def base_url() -> str:
    """OLLAMA_HOST as a URL. It may lack its scheme and port, and a key leaves only encrypted."""
    given = os.environ.get("OLLAMA_HOST", "").strip() or "127.0.0.1"
    if "://" in given:
        return given
    host, slash, path = given.partition("/")
    name, _, port = host.rpartition(":")
    if not (":" in host and port.isdigit()):
        name, port = host, ""
    has_key = bool(os.environ.get("OLLAMA_API_KEY", "").strip())
    if name == "ollama.com" or port == "443" or (has_key and not _is_local(name)):
        return f"https://{given}"
    return f"http://{name}:{port or _PORT}{slash}{path}"


def _is_local(name: str) -> bool:
    try:
        address = ip_address(name.strip("[]"))
    except ValueError:
        return name in ("localhost", "")
    return address.is_loopback or address.is_unspecified
