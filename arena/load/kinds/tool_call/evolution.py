"""One tool, defined better step by step: what does each step buy?"""

from collections.abc import Iterator

from arena.errors import suggest
from arena.load.folder import ArenaFolder
from arena.load.kinds.tool_call.scripts import turns
from arena.model import Case, Details, Json, ToolDefinition

NEEDS, ALLOWS = ("steps", "prompts", "application"), ()  # keys of arena.toml
TOOL_CHOICE, REPEATS = "auto", 20


def cases(table: Json, folder: ArenaFolder) -> Iterator[Case]:
    application = table["application"]
    shared: Details = {
        "application": folder.schema(application["schema"], "application"),
        "reads_numbers": application.get("reads_numbers_from_text", False),
    }
    steps = list(_steps(table["steps"], folder))
    names = [step["id"] for step, _ in steps]
    for own in table["prompts"]:
        place, scripts = f'prompt "{own["id"]}"', own.get("replies", {})
        for name in scripts.keys() - set(names):
            raise folder.error(f'unknown step "{name}"', suggest(name, names), f"{place}, replies")
        means = folder.schema(own["means"], f"{place}, means") if "means" in own else None
        replies = None
        for step, tool in steps:
            replies = scripts.get(step["id"], replies)
            yield Case(
                id=f"{step['id']}.{own['id']}",
                prompt=own["prompt"],
                schema=tool.schema,
                turns=turns(replies, tool),
                slot="tool",
                tools=(tool,),
                title=step.get("title", ""),
                details={"step": step["id"], "prompt": own["id"], "means": means, **shared},
            )


def _steps(tables: list[Json], folder: ArenaFolder) -> Iterator[tuple[Json, ToolDefinition]]:
    """A step keeps whatever it does not give from the one before."""
    so_far: Json = {"description": ""}
    for step in tables:
        so_far, place = so_far | step, f'step "{step["id"]}"'
        for key in {"name", "schema"} - so_far.keys():
            raise folder.error(f'the key "{key}" is missing', "add it to the first step.", place)
        schema = folder.schema(so_far["schema"], place)
        yield step, ToolDefinition(so_far["name"], so_far["description"], schema)
