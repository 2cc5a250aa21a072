"""A target's parameters, as Ollama spells them. It has neither `strict` nor a choice of tool."""

from arena.bodies import Body
from arena.dialects.common.parameters import copy, in_json, section
from arena.dialects.common.reading import Fields
from arena.dialects.dialect import Parameters
from arena.dialects.ollama.wire import COMPATIBLE
from arena.dialects.openai_chat import parameters as openai_chat
from arena.model import Target


def with_parameters(body: Body, wanted: Parameters, target: Target) -> Body:
    write = openai_chat.with_parameters if wanted.route == COMPATIBLE else _natively
    return write(body, wanted, target)


@in_json
def _natively(fields: Fields, wanted: Parameters, target: Target) -> None:
    fields["model"] = target.model
    if wanted.values.keys() & {"temperature", "top_p", "seed", "max_tokens"}:
        options = section(fields, "options")
        copy(wanted, options, "temperature", "top_p", "seed", max_tokens="num_predict")
    if effort := wanted.values.get("reasoning_effort"):
        fields["think"] = False if effort == "none" else effort
    if wanted.values.get("output_format") is False:
        fields.pop("format", None)
