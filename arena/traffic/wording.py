"""Whether a program's words say that something went wrong."""

import re

_COMPLAINT = re.compile(
    r"error|invalid|not (a )?valid|fail|incorrect|mistake|exception|try again|could ?n.t|did not"
    r"|can ?n.t|unable|reject|refus|missing|malformed|must be|should be|expected|required|\bbad\b"
    r"|wrong|g[ai]v(e|ing) up|skip|warning|unusable|not (allowed|one of)|out of range|cut off",
    re.I,
)


def complaints_in(text: str) -> set[str]:
    """The words by which the text complains."""
    return {match[0].lower() for match in _COMPLAINT.finditer(text)}


def complains(text: str) -> bool:
    return _COMPLAINT.search(text) is not None
