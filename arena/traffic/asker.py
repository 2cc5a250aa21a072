"""What is known of the code that sends the requests, beyond the requests themselves."""

from dataclasses import dataclass, field

from arena.model import CLOSING_SCHEMA, Case, Entry, Envelope, Schema, Slot


@dataclass(frozen=True, kw_only=True)
class Asker:
    """The sender of a request. A trial sets every field, and an audit few."""

    schema: Schema = field(default_factory=dict)  # the schema under test
    slot: Slot = "output"  # in the tool slot, `schema` is the input of `tools[0]`
    tools: tuple[str, ...] = ()  # the ordinary tools: no answer travels through one
    has_output_tools: bool = True  # any other tool that it offers takes the answer
    runs_tools: bool = True
    schema_in_prompt: bool = False  # the harness put `schema` there itself
    envelopes: tuple[Envelope, ...] = ()

    @classmethod
    def of(cls, case: Case, entry: Entry) -> "Asker":
        return cls(
            schema=case.schema,
            slot=case.slot,
            tools=tuple(tool.name for tool in case.tools),
            has_output_tools=not entry.is_control,
            runs_tools=entry.tools != "none",
            schema_in_prompt=entry.schema_in_prompt,
            envelopes=entry.envelopes,
        )

    @property
    def output_schema(self) -> Schema:
        return self.schema if self.slot == "output" else CLOSING_SCHEMA
