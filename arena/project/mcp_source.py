"""What an MCP server's source declares for its tools, as scripts inside the server record it."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from arena import worker
from arena.files import shown
from arena.load.sources.documents import Location
from arena.load.sources.named import NamedSchema
from arena.model import Json, Schema, ToolSource
from arena.runtimes import prepare_and_wait
from arena.runtimes.environment import InstallError
from arena.runtimes.node import install
from arena.schema.metaschema import malformed
from arena.schema.tree import Tree
from arena.server.guard import secrets_of

_PYTHON_PRELOAD = Path(worker.__file__).with_name("mcp_preload")
_RUNS_NODE = re.compile(r"\b(node|npm|npx|pnpm|yarn|tsx)\b|\.[cm]?[jt]s\b")


def watching(words: Sequence[str], folder: Path | None, records: Path) -> dict[str, str]:
    """The variables with which the server of this command writes its tools to `records`."""
    paths = filter(None, (str(_PYTHON_PRELOAD), os.environ.get("PYTHONPATH")))
    variables = {"ARENA_MCP_RECORDS": str(records), "PYTHONPATH": os.pathsep.join(paths)}
    if _may_load_node_scripts(" ".join(words), folder):
        with suppress(InstallError):  # the report then says that the source was not seen
            script = install.script_in(prepare_and_wait(install.DESCRIBER), "mcp_preload.cjs")
            preload = f"--require {json.dumps(script, ensure_ascii=False)}"
            variables["NODE_OPTIONS"] = f"{preload} {os.environ.get('NODE_OPTIONS', '')}"
    return variables


def _may_load_node_scripts(command: str, folder: Path | None) -> bool:
    """Whether to install them. A Python server should not wait for npm."""
    if re.search(r"--(experimental-)?permission\b", command):  # Node would refuse to read them
        return False
    return bool(_RUNS_NODE.search(command)) or Path(folder or "", "package.json").is_file()


def with_source(tools: Sequence[NamedSchema], records: Path) -> list[NamedSchema]:
    """The listed tools, each with its declaration and its line where those were recorded."""
    recorded = []
    with suppress(OSError):  # no script ran, or none saw a tool
        for line in dict.fromkeys(records.read_bytes().splitlines()):
            with suppress(ValueError):  # the server was ended as it wrote
                recorded.append(json.loads(line))
    secrets, found = secrets_of(), []
    for tool in tools:
        record = None if tool.problems else _record_of(tool, recorded)
        if not record or malformed(record["schema"]) or malformed(record["by_sdk"]):
            found.append(tool)
            continue
        schemas = [_without_values(record["schema"]), _without_values(record["by_sdk"])]
        text = json.dumps(schemas)
        declared = ToolSource(record["language"], *schemas)
        is_storable = secrets.out_of_text(text) == text
        found.append(_placed(replace(tool, declared=declared if is_storable else None), record))
    return found


def _record_of(tool: NamedSchema, recorded: Sequence[Json]) -> Json:
    """The one record that is of this tool, or None. A mounted server's tools gain a prefix."""
    alike = [each for each in recorded if each["description"].strip() == tool.description.strip()]
    named = [each for each in alike if each["name"] == tool.name]
    named = named or [each for each in alike if tool.name.endswith(f"_{each['name']}")]
    return named[0] if len(named) == 1 else None


def _without_values(schema: Schema) -> Schema:
    """Drops defaults and examples. One that the list hides may be a key, and this is stored."""
    for node in Tree(schema).nodes:
        node.schema.pop("default", None)
        node.schema.pop("examples", None)
    return schema


def _placed(tool: NamedSchema, record: Json) -> NamedSchema:
    if "file" not in record:  # an installed package registers it
        return tool
    location = Location(shown(record["file"]), record["line"])
    return replace(tool, origins=lambda _: location)
