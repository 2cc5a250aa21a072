"""Derives the cases that check one schema, from it and the flags of `arena check`."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from keyword import iskeyword

from arena import scorer
from arena.cache import Cache, digest, harness_digest
from arena.commands.check_options import CheckOptions
from arena.errors import InputError, bad_input
from arena.generate import from_schema
from arena.generate.accepted import Acceptor
from arena.generate.from_schema import Questions, SeenReply
from arena.generate.logged import answer_in, as_meant_for
from arena.generate.values import Values, derive
from arena.load.replies import read_replies, with_intended
from arena.load.sources.json_text import json_or_file
from arena.load.sources.named import NamedSchema
from arena.load.text import names_a_file
from arena.model import HAS_A_VALUE, Json, Slot
from arena.schema.tree import Tree
from arena.schema.values.examples import examples
from arena.schema.values.unsatisfiable import why_no_value
from arena.scoring.validation import UncheckableError

MAX_FAN_OUT = 2_000


def questions(
    named: NamedSchema, given: Sequence[Json], options: CheckOptions, cache: Cache
) -> Questions:
    """The arenas that check one schema. `given` are the user's own valid values."""
    slot = options.slot or named.slot or "output"
    name = named.name
    if slot == "tool" and named.slot != "tool":  # a name that we make up must trouble no framework
        name = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")
        name = name if name.isidentifier() and not iskeyword(name) else f"tool_{name}"
    example, values = _values(named, slot, given, options.most_violations, cache)
    return Questions(
        from_schema.id_for(name),
        name,
        named.description,
        named.schema,
        slot,
        example,
        values,
        _replies(named, options),
        # Any agent goes on while its model calls tools, so there it is tried only on request.
        for_ever=slot == "output" or "runaway" in options.fail_on,
        mcp=named.mcp and slot == "tool",
        code=named.code.spec if named.code else None,
    )


def _values(
    named: NamedSchema, slot: Slot, given: Sequence[Json], limit: int, cache: Cache
) -> tuple[Json, Values]:
    """An example of the schema, and the values that are derived from it."""
    code = named.code.spec if named.code else None
    key = digest("values", named.schema, code, slot, given, limit, harness_digest())
    found: tuple[Json, Values] | None = cache.get(key)
    if found is None:
        fitting = _first_value(named, given)
        values = derive(named.schema, slot, given, limit, _acceptor(named))
        found = (values.valid[0].value if values.valid else fitting), values
        if named.code is None or named.code.spec.cache_key:  # validating may have cleared it
            cache.put(key, found)
    return found


def examples_for(schemas: Sequence[NamedSchema], texts: Sequence[str]) -> list[list[Json]]:
    """The examples that fit each schema. One that fits none is an error."""
    found: list[list[Json]] = [[] for _ in schemas]
    for text in texts:
        errors = []
        for named, own in zip(schemas, found, strict=True):
            try:
                own.append(_valid_value(text, "--example", named))
            except InputError as error:
                errors.append(error)
        if len(errors) == len(schemas) > 0:
            raise errors[0]
    return found


def _acceptor(named: NamedSchema) -> Acceptor | None:
    return Acceptor(named.schema, named.code.read, named.code.constants) if named.code else None


def _first_value(named: NamedSchema, given: Sequence[Json]) -> Json:
    count, widest = Tree(named.schema).fan_out()
    if count > MAX_FAN_OUT:
        what = f"with each $ref written out, over {MAX_FAN_OUT:,} subschemas apply to one value"
        raise _error(named, widest.pointer, what, "flatten the unions there.")
    if found := examples(named.schema, given):
        return found[0].value
    blocker = why_no_value(named.schema)
    what, fix = "no valid value could be derived", "give one with --example, if there is one."
    if blocker.proven:
        what, fix = "no value can satisfy the schema", "remove the contradiction."
    raise _error(named, blocker.pointer, f"{what}: {blocker.why}", fix)


def _error(named: NamedSchema, pointer: str, what: str, fix: str) -> InputError:
    place = ", ".join(filter(None, (named.place, f"at {pointer or 'the root'}")))
    return bad_input(what, fix, file=named.file, place=place)


def _replies(named: NamedSchema, options: CheckOptions) -> list[SeenReply]:
    logged = [as_meant_for(each, named.schema) for each in read_replies(options.replies)]
    for each in (each for each in logged if each.problem):
        raise bad_input(each.problem, "give a whole response, or the model's text.", file=each.file)
    meant = [json.dumps(_valid_value(text, "--intended", named)) for text in options.intended]
    replies = []
    for each in with_intended(logged, meant):
        answer = answer_in(each, named.schema, each.calls)
        turn = replace(answer.turn, finish=each.finish)  # a text alone does not say why it ended
        own_value = answer.value if answer.cause in HAS_A_VALUE else None
        replies.append(SeenReply(turn, answer.what, each.intended or own_value))
    return replies


def _valid_value(text: str, flag: str, named: NamedSchema) -> Json:
    value = json_or_file(text, flag)
    file = text if names_a_file(text) else flag
    try:
        broken = scorer.mismatches(named.schema, value)
    except UncheckableError as error:
        raise bad_input(str(error), "simplify the schema.", file=named.file) from None
    if broken:
        fix = "give a value that the schema accepts. For a bad reply, use --reply."
        place = f"at {broken[0].pointer or 'the root'}"
        raise bad_input(f"breaks the schema: {broken[0].message}", fix, file=file, place=place)
    for objection in named.code.read([value])[0].get("objections", ()) if named.code else ():
        place = f"at {scorer.pointer(objection['path']) or 'the root'}"
        what = f"{named.name} rejects it: {objection['message']}"
        raise bad_input(what, "give a value that the class accepts.", file=file, place=place)
    return value
