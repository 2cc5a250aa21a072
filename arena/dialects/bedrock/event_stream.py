"""AWS's binary event stream. A frame is two lengths, headers and a payload, with two checksums."""

import struct
from collections.abc import Iterator
from zlib import crc32

from arena.dialects.common import reading, writing
from arena.dialects.common.reading import Fields
from arena.dialects.neutral import MalformedError

CONTENT_TYPE = "application/vnd.amazon.eventstream"

_LENGTHS = struct.Struct(">II")  # of the frame, and of its headers
_CHECKSUM = struct.Struct(">I")
_PRELUDE = _LENGTHS.size + _CHECKSUM.size
_STRING = 7
_FIXED_SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}  # by a header's type


def frame(kind: str, fields: Fields) -> bytes:
    named = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(_header(name.encode(), value.encode()) for name, value in named.items())
    payload = writing.compact(fields).encode()
    size = _PRELUDE + len(headers) + len(payload) + _CHECKSUM.size
    return _with_checksum(_with_checksum(_LENGTHS.pack(size, len(headers))) + headers + payload)


def events(stream: bytes) -> Iterator[tuple[str, Fields]]:
    while stream:
        if len(stream) < _PRELUDE:
            raise reading.cut_short()
        if stream[:_PRELUDE] != _with_checksum(stream[: _LENGTHS.size]):
            raise MalformedError("the body is not an event stream")
        size, header_size = _LENGTHS.unpack_from(stream)
        if not _PRELUDE < size <= len(stream):
            raise reading.cut_short()
        if stream[:size] != _with_checksum(stream[: size - _CHECKSUM.size]):
            raise MalformedError("a frame of the event stream is damaged")
        headers = dict(_headers(stream[_PRELUDE : _PRELUDE + header_size]))
        payload = stream[_PRELUDE + header_size : size - _CHECKSUM.size].decode(errors="replace")
        if headers.get(":message-type") != "event":
            kind = headers.get(":exception-type") or headers.get(":error-message")
            raise MalformedError(f"the provider sent an error: {kind} {payload}")
        yield headers[":event-type"], reading.parse_object(payload)
        stream = stream[size:]


def _with_checksum(data: bytes) -> bytes:
    return data + _CHECKSUM.pack(crc32(data))


def _header(name: bytes, value: bytes) -> bytes:
    return bytes([len(name)]) + name + struct.pack(">BH", _STRING, len(value)) + value


def _headers(data: bytes) -> Iterator[tuple[str, str]]:
    while data:
        name, kind, data = data[1 : 1 + data[0]], data[1 + data[0]], data[2 + data[0] :]
        if (size := _FIXED_SIZES.get(kind)) is None:
            size, data = int.from_bytes(data[:2], "big"), data[2:]
        if kind == _STRING:
            yield name.decode(), data[:size].decode()
        data = data[size:]
