"""What runs beside a gateway: the loopback guard, and then its folder's `serve`."""

import json
import os
import runpy
import socket
import sys
from dataclasses import dataclass

from arena.worker import loopback


@dataclass(frozen=True)
class OfferedModel:
    """One model that the gateway must offer."""

    name: str  # that clients ask for
    dialect: str  # the provider's
    model: str
    base_url: str
    api_key: str


def main(file: str) -> None:
    """Reads its settings from stdin, and prints the port that it listens on."""
    loopback.allow_nothing_else()
    settings = json.loads(sys.stdin.readline())
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nobody reads that pipe again
    routes = [OfferedModel(**route) for route in settings["routes"]]
    runpy.run_path(file)["serve"](listener, settings["key"], routes)
