"""A made-up API that has what the real ones may: a binary stream, signatures and a GET route."""

import hmac
import json
import re
import struct

from arena.bodies import as_bytes
from arena.dialects.common import reading, writing
from arena.dialects.common.parameters import copy, in_json
from arena.dialects.dialect import Dialect
from arena.dialects.neutral import Message, Reply, Request, Response, WireSchema

FRAME = struct.Struct(">BI")  # 0xFF, which UTF-8 never holds, and the length of what follows


def route(path):
    return re.search(r"/toy/([^/]+)/(say|stream)$", reading.endpoint(path))


@reading.reader
def read_request(path, body):
    fields, (model, manner) = reading.parse_object(body), route(path).groups()
    output = WireSchema(fields["shape"], fields["shape"], "toy", strict=True)
    messages = (Message("user", fields["words"]),)
    return Request(model, messages, output=output, stream=manner == "stream", body=fields)


def write_reply(request, reply):
    if not request.stream:
        return Response(200, json.dumps({"said": reply.text}))
    pieces = [piece.encode() for piece in writing.deltas(reply.text)]
    frames = b"".join(FRAME.pack(0xFF, len(piece)) + piece for piece in pieces)
    return Response(200, frames, "application/vnd.toy.frames")


@reading.reader
def read_reply(body):
    if isinstance(body, str):
        return Reply(reading.parse_reply(body)["said"])
    said = b""
    while body:
        end = FRAME.size + FRAME.unpack_from(body)[1]
        said, body = said + body[FRAME.size : end], body[end:]
    return Reply(said.decode())


def side_route(request):
    is_the_list = (request.method, request.path) == ("GET", "/toy/models")
    return Response(200, '["yo-yo"]') if is_the_list else None


def sign(outgoing, key):
    signed = as_bytes(outgoing.url) + outgoing.body
    return {"x-toy-signature": hmac.new(key.encode(), signed, "sha256").hexdigest()}


@in_json
def with_parameters(fields, wanted, target):
    copy(wanted, fields, temperature="heat")


DIALECT = Dialect(
    name="toy",
    label="Toy",
    maker="toyshop",
    default_model="yo-yo",
    rule_books=("toy",),
    handles=lambda path: route(path) is not None,
    read_request=read_request,
    read_reply=read_reply,
    write_reply=write_reply,
    write_error=lambda status, why: Response(status, json.dumps({"error": {"message": why}})),
    history_refusal=lambda request: None,
    base_path="/toy",
    sdk_variables=lambda base_url, key: {"TOY_URL": base_url},
    side_route=side_route,
    endpoint=lambda model, request: f"/{model}/stream" if request.stream else f"/{model}/say",
    authenticate=sign,
    with_parameters=with_parameters,
)
