"""An HTTP body is text, unless its content type says that it is binary."""

import re

Body = str | bytes

# curl sends JSON as a form unless it is told otherwise.
_BINARY = re.compile(r"\s*application/(?![^;]*(json|xml|x-www-form))", re.IGNORECASE)


def body_of(data: bytes, content_type: str) -> Body:
    return data if _BINARY.match(content_type) else as_text(data)


def as_text(body: Body) -> str:
    """Bytes that are no UTF-8 are lost."""
    return body if isinstance(body, str) else body.decode(errors="replace")


def as_bytes(body: Body) -> bytes:
    return body if isinstance(body, bytes) else body.encode(errors="backslashreplace")


def for_display(body: Body) -> str:
    """A binary body as a Python literal, which loses nothing and keeps its words readable."""
    return body if isinstance(body, str) else repr(body)
