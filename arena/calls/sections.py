"""An answer that a prompt asks for as text, with a heading for each member."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from string import Template

from arena.model import Schema
from arena.server.unscripted import PROSE
from arena.traffic.channel import Channel


@dataclass(frozen=True)
class InSections(Channel):
    heading: str = ""  # a template for $name
    names: tuple[str, ...] = ()  # that the prompt has headings for

    def wrap(self, payload: str) -> str:
        try:
            members = json.loads(payload)
        except ValueError:
            return payload
        texts = {n: v if isinstance(v, str) else json.dumps(v) for n, v in members.items()}
        sections = dict.fromkeys(self.names, PROSE) | texts
        heading = Template(self.heading)
        return "\n\n".join(f"{heading.substitute(name=n)}\n{text}" for n, text in sections.items())


def in_sections(prompt: str, schema: Schema, headings: Collection[str]) -> Channel | None:
    """The channel, if the prompt has the headings. A section outside the schema gets prose."""
    own = set(schema.get("properties", ()))
    for heading in headings:
        names = re.findall(re.escape(heading).replace(r"\$name", r"(\w+)"), prompt)
        if own <= set(names):
            others = tuple(dict.fromkeys(name for name in names if name not in own))
            return InSections("prompt", heading=heading, names=others)
    return None
