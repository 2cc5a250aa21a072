"""Real grammar engines, which self-hosted servers use to hold a model to a schema.

Each is a folder under engines/, with its pins and a driver. `arena --help` loads this module.
"""

PACKAGES = {"llguidance": "llguidance", "xgrammar": "xgrammar", "outlines": "outlines-core"}
ENGINES = tuple(PACKAGES)


def by_name(name: str) -> str:
    """An engine may also be called by its package's name."""
    return next((engine for engine, package in PACKAGES.items() if package == name), name)
