"""The one place that says whether a value is right. No framework's verdict overrides it.

This is the face of `arena.scoring`, which holds the parts.
"""

from arena.scoring.equality import same
from arena.scoring.extraction import Extracted, Step, extract_json, parse_json
from arena.scoring.score import Mismatch, Score, is_valid, mismatches, score, valid_value
from arena.scoring.subschemas import pointer

__all__ = [
    "Extracted",
    "Mismatch",
    "Score",
    "Step",
    "extract_json",
    "is_valid",
    "mismatches",
    "parse_json",
    "pointer",
    "same",
    "score",
    "valid_value",
]
