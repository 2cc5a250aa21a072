"""`arena generate`: a split of `schema_mutation`, as a folder that can be run or handed on."""

import hashlib
import json
import secrets
from pathlib import Path

from arena.errors import bad_input
from arena.files import write_atomically
from arena.generate.mutations import PUBLIC_SEED, tasks

_ARENA = """\
id = "{id}"
kind = "tool_call"
study = "mutation"
title = "Does a model call the current schema, or the one that it remembers?"
description = "The {split} split, made by `arena generate`. PROVENANCE.md says how."
entries = ["raw"]
tasks = "tasks.jsonl"
"""
_PROVENANCE = """\
# schema_mutation: the {split} split

`tasks.jsonl` holds {count} tasks, one a line, with `id`, `kind`, `prompt`, `expected` and
`metadata`. A program made them from invented tools, with no model's output and no personal data.

| | |
|---|---|
| seed | {seed} |
| SHA-256 of `tasks.jsonl` | `{digest}` |
| to make it again, byte for byte | `arena generate schema_mutation --seed {seed} --output DIR` |

## Contamination

{contamination}

Every split shares the generator's base tools, wording and pools of names, which are public. The
seed chooses the values, the variant of each mutation, the new names and the enum targets.

## Rotation

`arena generate schema_mutation --seed random --output DIR` makes a new hidden split, and
`arena run DIR` runs it. Make a new one when a split, its seed or one of its run folders has been
published, or was sent to a host that may train on requests. Compare models on one split only.
"""
_CONTAMINATION = {
    "public": (
        "This split is published, so any model that was trained since may have seen it. A score\n"
        "well above the same model's score on a hidden split suggests that it has."
    ),
    "hidden": (
        "This split is unseen only while it stays private. Do not commit or publish this folder,\n"
        "its seed, or a run folder made from it, which holds a copy. A small seed can be guessed."
    ),
}


def generate(out: str | Path, seed: int | None = PUBLIC_SEED) -> Path:
    """Writes the split of this seed into a new folder. A seed of None means a random one."""
    folder = Path(out)
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise bad_input("is not an empty folder", "give --output a new one.", file=folder)
        for name, text in split_files(secrets.randbits(63) if seed is None else seed).items():
            write_atomically(folder / name, text)
    except OSError as error:
        what = f"cannot be written: {error.strerror}"
        raise bad_input(what, "give --output another folder.", file=folder) from None
    return folder


def split_files(seed: int) -> dict[str, str]:
    made = tasks(seed)
    split = made[0]["metadata"]["split"]
    lines = "".join(json.dumps(task) + "\n" for task in made)
    note = _PROVENANCE.format(
        split=split,
        count=len(made),
        seed=seed,
        digest=hashlib.sha256(lines.encode()).hexdigest(),
        contamination=_CONTAMINATION[split],
    )
    hidden = split == "hidden"
    return {
        **({".gitignore": "*\n"} if hidden else {}),
        "arena.toml": _ARENA.format(
            id="schema_mutation_hidden" if hidden else "schema_mutation", split=split
        ),
        "tasks.jsonl": lines,
        "PROVENANCE.md": note,
    }
