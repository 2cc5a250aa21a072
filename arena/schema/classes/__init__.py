"""The source of a Pydantic class that means, as nearly as a class can, what a schema means."""

import ast
import json
import warnings
from dataclasses import dataclass

from arena.errors import Problem, StoppedError
from arena.model import Schema
from arena.schema.classes.generator import NoGeneratorError, generated
from arena.schema.classes.generator_input import NoClassError, class_name, generator_input
from arena.schema.classes.guard import check_only_declares
from arena.schema.classes.tidy import parsed, tidied

__all__ = ["ClassSource", "NoClassError", "class_source"]


@dataclass(frozen=True)
class ClassSource:
    name: str
    source: str


def class_source(schema: Schema, name: str) -> ClassSource:
    """The source of a Pydantic class for a schema.

    `name` is used if the schema has no usable title. Raises `NoClassError`.
    """
    name = class_name(schema.get("title")) or class_name(name) or "Answer"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # what a class loses is measured, not announced
            module = parsed(generated(json.dumps(generator_input(schema, name)), name))
    except NoGeneratorError as error:
        raise StoppedError(Problem(str(error), "install a newer Python, then --resume.")) from None
    except (NoClassError, ImportError):
        raise
    except Exception as error:
        raise NoClassError(f"no class could be generated: {error}") from error
    check_only_declares(module)
    if not any(isinstance(line, ast.ClassDef) and line.name == name for line in module.body):
        raise NoClassError("no class could be generated for the schema's root")
    return ClassSource(name, tidied(module, name))
