"""Whether a tool's body got the types that its signature names."""

import collections.abc
import types
from collections.abc import Iterator
from typing import Annotated, Any, Union, get_args, get_origin

_JSON_TYPES = (dict, list, str, int, float, bool, type(None))
_SEQUENCES = (list, set, frozenset, collections.abc.Sequence, collections.abc.Iterable)


def left_as_json(value: Any, annotation: Any, field: str) -> Iterator[dict[str, str]]:
    """Each place that still holds plain JSON, where the annotation names a richer class."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if value is None:
        return
    if origin is Annotated:
        yield from left_as_json(value, parts[0], field)
    elif origin in (Union, types.UnionType):
        arms = [arm for arm in parts if _could_hold(arm, value)]
        found = [list(left_as_json(value, arm, field)) for arm in arms]
        if found and all(found):
            expected = " | ".join(dict.fromkeys(own[0]["expected"] for own in found))
            yield found[0][0] | {"expected": expected}
    elif origin in _SEQUENCES and parts and isinstance(value, list | tuple | set | frozenset):
        for item in value:
            yield from left_as_json(item, parts[0], f"{field}[]")
    elif origin in (dict, collections.abc.Mapping) and parts and isinstance(value, dict):
        for item in value.values():
            yield from left_as_json(item, parts[1], f"{field}.*")
    elif _is_rich(annotation) and type(value) in _JSON_TYPES:
        yield {"field": field, "expected": annotation.__name__, "got": type(value).__name__}


def _could_hold(arm: Any, value: Any) -> bool:
    """Whether a union's member could hold the value. `None` could not hold a dict."""
    while get_origin(arm) is Annotated:
        arm = get_args(arm)[0]
    plain = get_origin(arm) or arm
    return plain not in _JSON_TYPES or isinstance(value, plain)


def _is_rich(annotation: Any) -> bool:
    if not isinstance(annotation, type) or get_origin(annotation) or annotation in (Any, object):
        return False
    # A TypedDict is a dict when it runs, and some of Pydantic's types validate to a plain string.
    is_marker = annotation.__module__.startswith("pydantic") and annotation.__name__.endswith("Str")
    return not (annotation in _JSON_TYPES or issubclass(annotation, dict) or is_marker)
