"""The forms that hold a schema: a tool, an output format, a list, and each API's request body."""

from collections.abc import Iterator
from dataclasses import replace

from arena.dialects.common.reading import parameters
from arena.dialects.gemini import openapi as gemini_openapi
from arena.errors import InputError, Problem
from arena.escaping import one_line
from arena.load import text
from arena.load.sources.documents import Origins, Part
from arena.load.sources.extract import refers_to_a_file, with_references
from arena.load.sources.named import NamedSchema
from arena.load.sources.recognise import (
    has_constraint,
    is_blank,
    is_schema,
    keys_with_a_schema,
    likeness,
    names_a_type,
)
from arena.model import Json, Slot
from arena.schema.tree import Tree

Found = Iterator[NamedSchema | str]  # a text is a note about the file

# JSON-RPC's envelope, a line of OpenAI's batch file and of Anthropic's, and one of Gemini's.
_ENVELOPES = ("result", "body", "params", "request")
_GEMINI_SETTINGS = ("generationConfig", "generation_config", "config")
_DECLARATIONS = ("functionDeclarations", "function_declarations")
_DEFINITION_WRAPPERS = ("function", "json_schema", "toolSpec")
_INPUT_KEYS = (
    *("inputSchema", "input_schema", "parameters"),
    *("parametersJsonSchema", "parameters_json_schema"),
)
_GEMINI_OUTPUT_KEYS = ("responseSchema", "response_schema")
_OUTPUT_KEYS = (*_GEMINI_OUTPUT_KEYS, "responseJsonSchema", "response_json_schema")


def schemas_in(part: Part) -> Found:
    if isinstance(part.value, list):
        has_tools = any(any(_in_a_tool(item)) for item in part.items())
        for item in part.items():
            if has_tools and _is_built_in(item):
                yield _skipped(item)
            else:
                yield from _sent_together(schemas_in(item), part)
    elif is_schema(part.value):
        yield _bare(part)
    elif found := [*_in_a_request(part)] or [*_in_a_tool(part)] or [*_in_a_format(part)]:
        yield from _sent_together(iter(found), part, part.value)
    elif (inner := part.first(*_ENVELOPES)).fields and any(_in_a_request(inner)):
        yield from _sent_together(_in_a_request(inner), part, inner.value)
    else:
        yield _no_schema(part)


def holds_a_schema(part: Part) -> bool:
    """Whether anything in it is meant as one, valid or not."""
    found = (each for each in schemas_in(part) if isinstance(each, NamedSchema))
    return any(named.slot or named.origins for named in found)


def _sent_together(found: Found, holder: Part, body: Json = None) -> Found:
    """Marks schemas as sent in one request, but for those that already have a request."""
    for each in found:
        if isinstance(each, str) or each.request or not each.slot or each.place == holder.place:
            yield each
        else:
            yield replace(each, request=_where(holder), request_body=body)


def _in_a_request(request: Part) -> Found:
    """The schemas in a request of any API. No two APIs use one key for different things."""
    settings = request.first(*_GEMINI_SETTINGS)
    bedrock = request.at("toolConfig", "tools")
    for tools in (request.at("tools"), settings.at("tools"), bedrock, request.at("functions")):
        for tool in tools.items():
            yield from _in_a_listed_tool(tool, declared=tools.path[-1] == "functions")
    formats = (
        request.at("response_format"),  # OpenAI's chat completions
        request.at("text", "format"),  # OpenAI's Responses
        request.at("output_config", "format"),  # Anthropic
        request.at("output_format"),
        request.at("format"),
        request.at("outputConfig", "textFormat", "structure", "jsonSchema"),  # Bedrock
        *(each.at("text") for each in settings.first("responseFormat", "response_format").items()),
        settings,
    )
    for output in formats:
        yield from _in_a_format(replace(output, place=request.named("the output format").place))
    ollama = request.at("format").named("the output format")
    if is_schema(ollama.value) and "model" in request.fields:
        yield _defined(ollama, "output", "output")


def _in_a_listed_tool(tool: Part, *, declared: bool = False) -> Found:
    """The schemas in an item of `tools`. With `declared`, a bare name counts as a function."""
    if tool.words("type") == "namespace":
        for member in tool.at("tools").items():
            yield from _in_a_listed_tool(member)
    elif found := [*_in_a_tool(tool, declared=declared)]:
        yield from found
    elif _is_built_in(tool):
        yield _skipped(tool)
    else:
        yield from schemas_in(tool)


def _is_built_in(tool: Part) -> bool:
    """Whether the provider holds this tool's schema, as for {"type": "web_search"}."""
    fields = tool.fields
    if any(_in_a_tool(tool)) or any(_in_a_format(tool)) or keys_with_a_schema(fields):
        return False
    if "type" in fields:
        return not ("properties" in fields or names_a_type(fields) or fields["type"] == "function")
    is_settings = all(isinstance(value, dict) for value in fields.values())
    return bool(fields) and is_settings and not has_constraint(fields)


def _skipped(tool: Part) -> str:
    name = one_line(tool.words("name") or tool.words("type") or next(iter(tool.fields)), 60)
    return f'{_where(tool)}: "{name}" was skipped, as a built-in or free-text tool has no schema.'


def _in_a_tool(tool: Part, *, declared: bool = False, of_gemini: bool = False) -> Found:
    for declaration in tool.first(*_DECLARATIONS).items():
        yield from _in_a_tool(declaration, declared=True, of_gemini=True)
    definition = _unwrapped(tool)
    schema = definition.first(*_INPUT_KEYS)
    is_mcp = schema.value is not None and schema.path[-1] == "inputSchema"
    if schema.fields.keys() == {"json"}:  # Bedrock
        schema, is_mcp = schema.at("json"), False
    name = definition.words("name")
    is_function = declared or tool.words("type") == "function" or "function" in tool.fields
    if schema.value is not None:
        of_gemini = of_gemini and schema.path[-1] == "parameters"
        found = replace(_defined(schema, name or "tool", "tool", of_gemini=of_gemini), mcp=is_mcp)
    elif is_function and keys_with_a_schema(definition.fields):  # under a misspelt key
        found = _no_schema(definition)
    elif is_function and name:
        file = tool.document.file
        nothing, origins = parameters({}, "parameters"), Origins({(): definition})
        found = NamedSchema(name, "", nothing, "tool", file, tool.place, origins=origins)
    else:
        return
    yield _described(found, definition)


def _in_a_format(output: Part) -> Found:
    definition = _unwrapped(output)
    schema = definition.first("schema", *_OUTPUT_KEYS)
    if schema.value is not None:
        name, of_gemini = definition.words("name"), schema.path[-1] in _GEMINI_OUTPUT_KEYS
        yield _described(_defined(schema, name or "output", "output", of_gemini), definition)


def _unwrapped(part: Part) -> Part:
    inner = part.first(*_DEFINITION_WRAPPERS)
    return inner if inner.fields else part


def _described(named: NamedSchema, definition: Part) -> NamedSchema:
    strict = definition.fields.get("strict") is True
    return replace(named, description=definition.words("description"), strict=strict)


def part_of_a_schema(part: Part) -> NamedSchema:
    """A subschema, as a schema of its own."""
    name, file = part.words("title") or part.name, part.document.file
    named = NamedSchema(name, part.words("description"), {}, None, file, part.place)
    return _with_openapi_words(with_references(named, part))


def _bare(part: Part) -> NamedSchema:
    name = part.words("title") or part.name
    return replace(_defined(part, name, None), description=part.words("description"))


def _defined(part: Part, name: str, slot: Slot | None, of_gemini: bool = False) -> NamedSchema:
    """The schema at a place where the form says that one must be."""
    schema, file = part.value, part.document.file
    if isinstance(schema, str) and part.path[-2:] == ("jsonSchema", "schema"):  # Bedrock's is text
        schema = _parsed(schema, file)
    named = NamedSchema(name, "", schema, slot, file, part.place, origins=Origins({(): part}))
    if slot == "tool" and is_blank(schema):
        note = f'{_where(part)}: every value fits the schema of "{one_line(name, 60)}".'
        return replace(named, notes=(note,))
    if not has_constraint(schema):
        return replace(_no_schema(part), name=name, slot=slot)
    if refers_to_a_file(alone := part.alone()):
        named = with_references(named, alone)
    return _with_openapi_words(named, of_gemini)


def _with_openapi_words(named: NamedSchema, of_gemini: bool = False) -> NamedSchema:
    """Gemini's spelling is read. Anywhere else, `nullable` is named."""
    schema, file = named.schema, named.file
    if of_gemini or _has_gemini_types(schema):
        meaning = gemini_openapi.meaning(gemini_openapi.normalised(schema))
        note = f"{file} spells a schema as Gemini does. It was read as the JSON Schema it means."
        notes = named.notes if meaning == schema else (*named.notes, note)
        return replace(named, schema=meaning, as_gemini=schema, notes=notes)
    if any(node.schema.get("nullable") is True for node in Tree(schema).nodes):
        note = (
            f'{file} has "nullable", which only OpenAPI reads. JSON Schema ignores it, so null '
            'does not fit there. To allow null, list it in "type": ["string", "null"].'
        )
        return replace(named, notes=(*named.notes, note))
    return named


def _has_gemini_types(schema: Json) -> bool:
    return schema.get("type") in ("OBJECT", "ARRAY", "STRING", "INTEGER", "NUMBER", "BOOLEAN")


def _parsed(schema_text: str, file: str) -> Json:
    try:
        return text.parse_json(schema_text, file)
    except InputError:
        return schema_text


def _no_schema(part: Part) -> NamedSchema:
    looks, fix = likeness(part.value)
    file = part.document.file
    problem = Problem(f"not a schema: {looks}", fix, file, part.place)
    name = part.words("name") or part.place
    return NamedSchema(name, "", {}, None, file, part.place, problems=(problem,))


def _where(part: Part) -> str:
    return ", ".join(filter(None, (part.document.file, part.place)))
