"""The one call to the library that writes classes.

A class is part of the method, so one release of the library makes them all. That release needs
Python 3.11. On 3.10 this file therefore runs as a script, in an environment that uv provides.
"""

import json
import subprocess
import sys
import threading
from functools import cache

LIBRARY = "datamodel-code-generator==0.114.0"

_one_at_a_time = threading.Lock()


class NoGeneratorError(Exception):
    """The library could not be started, which says nothing about the schema."""


def generated(schema_text: str, name: str) -> str:
    if sys.version_info >= (3, 11):
        return _generate(schema_text, name)
    with _one_at_a_time:
        script = _script()
        assert script.stdin and script.stdout
        try:
            print(json.dumps([schema_text, name]), file=script.stdin, flush=True)
            answer = json.loads(script.stdout.readline())
        except (OSError, ValueError):
            raise NoGeneratorError(f"uv could not run {LIBRARY} on Python 3.11 or newer") from None
    if "error" in answer:
        raise ValueError(answer["error"])
    return str(answer["source"])


@cache
def _script() -> "subprocess.Popen[str]":
    """Starts this file on a newer Python. It ends when this process closes its stdin."""
    from uv import find_uv_bin

    environment = ("--no-project", "--isolated", "--python", ">=3.11", "--with", LIBRARY)
    command = [find_uv_bin(), "run", "-q", *environment, "python", "-I", "-Wignore", __file__]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _generate(schema_text: str, name: str) -> str:
    import datamodel_code_generator as generator

    source = generator.generate(
        schema_text,
        input_file_type=generator.InputFileType.JsonSchema,
        output_model_type=generator.DataModelType.PydanticV2BaseModel,
        target_python_version=generator.PythonVersion.PY_310,
        class_name=name,
        formatters=[],
        allow_remote_refs=False,
        # As people write classes: constraints in `Field`, and no wrapper class around a scalar.
        use_annotated=True,
        field_constraints=True,
        enum_field_as_literal=generator.LiteralType.All,
        collapse_root_models=True,
        collapse_constrained_root_models_as_annotated=True,
        disable_future_imports=True,
        use_schema_description=True,
        # As JSON Schema reads its keywords.
        strict_nullable=True,
        use_missing_sentinel=True,
        use_tuple_for_fixed_items=True,
        use_tuple_for_closed_arrays=True,
        intersect_combined_schema_keywords=True,
        intersect_merged_allof_members=True,
        distribute_allof_over_unions=True,
        read_const_at_roots=True,
        read_const_beside_enum=True,
        read_length_keywords_by_type=True,
        read_object_keywords_by_type=True,
        keep_null_of_nullable_items=True,
        use_typed_nullable_map_values=True,
    )
    return str(source)


if __name__ == "__main__":
    for line in sys.stdin:
        try:
            print(json.dumps({"source": _generate(*json.loads(line))}), flush=True)
        except ImportError:
            raise
        except Exception as error:
            print(json.dumps({"error": str(error)}), flush=True)
