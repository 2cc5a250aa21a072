"""Real grammar engines, which self-hosted servers use to hold a model to a schema.

Each is a folder under engines/, with its pins and a driver. `arena --help` loads this module.
"""

PACKAGES = {
    "llguidance": "llguidance",
    "xgrammar": "xgrammar",
    "outlines": "outlines-core",
    "llguidance-1.7": "llguidance",  # which vLLM pins. It has the driver of "llguidance"
}
ENGINES = ("llguidance", "xgrammar", "outlines")  # those that a user can name
SERVERS = ("vllm", "sglang")  # the providers that give an output format to one of them


def by_name(name: str) -> str:
    """An engine may also be called by its package's name."""
    return next((engine for engine, package in PACKAGES.items() if package == name), name)
