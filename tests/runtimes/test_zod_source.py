"""The Zod that is written for a JSON Schema is what a person would write, and means the same."""

import pytest

from arena.run.engine import run
from arena.run.options import RunOptions
from arena.runtimes.node.zod_source import zod_source
from tests.conftest import needs_node

TEXT, NULL = {"type": "string"}, {"type": "null"}


def tagged(tag):
    return {"type": "object", "properties": {"kind": {"const": tag}}, "required": ["kind"]}


def written(schema):
    return " ".join(zod_source(schema, "Answer")["source"].split())


@pytest.mark.parametrize(
    ("schema", "code"),
    [
        ({"type": ["string", "null"]}, "z.string().nullable()"),
        ({"anyOf": [TEXT, NULL]}, "z.string().nullable()"),
        ({"enum": ["a", "b", None]}, 'z.enum(["a", "b"]).nullable()'),
        ({"oneOf": [TEXT, {"type": "integer"}]}, "z.union([z.string(), z.number().int()])"),
        ({"oneOf": [TEXT, {"maxLength": 2}]}, "z.xor([z.string(), z.string().max(2)])"),
        (
            {"oneOf": [tagged("a"), tagged("b")]},
            'z.discriminatedUnion("kind", [z.object({ kind: z.literal("a"), }), '
            'z.object({ kind: z.literal("b"), })])',
        ),
        ({**TEXT, "format": "date-time"}, "z.iso.datetime({ offset: true })"),
        ({"additionalProperties": TEXT}, "z.record(z.string(), z.string())"),
        ({"properties": {"a-b": TEXT}}, 'z.object({ "a-b": z.string().optional(), })'),
        (
            {"properties": {"a": {**TEXT, "default": "x"}}, "additionalProperties": False},
            'z.strictObject({ a: z.string().default("x"), })',
        ),
        ({"type": "array", "items": {"$ref": "#"}}, "z.array(z.lazy(() => AnswerSchema))"),
        (
            {"properties": {"next": {"$ref": "#"}}},
            "z.object({ get next() { return AnswerSchema.optional(); }, })",
        ),
        ({"prefixItems": [TEXT], "minItems": 1, "items": False}, "z.tuple([z.string()])"),
    ],
)
def test_each_feature_has_its_usual_spelling(schema, code):
    assert written(schema) == f"const AnswerSchema = {code};"


def test_a_definitions_name_is_never_code_and_never_shared():
    schema = {
        "$defs": {"1a();": TEXT, "a": NULL},
        "allOf": [{"$ref": "#/$defs/1a();"}, {"$ref": "#/$defs/a"}],
    }
    assert written(schema) == (
        "const aSchema = z.string(); const aSchema_ = z.null(); "
        "const AnswerSchema = aSchema.and(aSchema_);"
    )


@pytest.mark.slow
@needs_node
def test_only_what_zod_has_no_word_for_goes_untested(tmp_path):
    chosen = {"entries": ["vercel_ai_typed"], "cases": ["*.output"], "dialects": ["openai-chat"]}
    stored = run(["wire_fidelity"], RunOptions.from_flags(**chosen, out=tmp_path / "run"))
    untested = {row["case"].removesuffix(".output") for row in stored.rows() if row["kept"] is None}
    assert untested == {"not", "if_then", "dependent_required", "unique_items"}


@pytest.mark.slow
@needs_node
def test_a_provider_may_ignore_zods_own_bounds_and_not_the_schemas(tmp_path):
    chosen = {"entries": ["vercel_ai"], "cases": ["flat.tool", "bounds.tool"]}
    options = RunOptions.from_flags(**chosen, dialects=["ollama"], out=tmp_path / "run")
    ignored = {
        row["case"]: "ignored" in row["verdicts"] for row in run(["wire_fidelity"], options).rows()
    }
    assert ignored == {"flat.tool": False, "bounds.tool": True}
