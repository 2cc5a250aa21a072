"""Stand-in embeddings: the same text gets the same vector, and shared words make two alike."""

import math
import re
import struct
from base64 import b64encode
from hashlib import blake2b

from arena.dialects.common import writing
from arena.dialects.neutral import MalformedError
from arena.model import Json

# The cosine similarity of texts that share no word. It is high, so that an application which
# drops the documents below a threshold still has some to ask its model about.
UNRELATED = 0.8
LARGEST_SIZE = 16_384

# By a part of the model's name. The first that fits counts.
_SIZES = {
    "text-embedding-3-large": 3072,
    "text-embedding-3-small": 1536,
    "ada-002": 1536,
    "gemini-embedding": 3072,
    "text-embedding-00": 768,
    "text-multilingual-embedding": 768,
    "embeddinggemma": 768,
    "titan-embed-text-v2": 1024,
    "titan-embed-image": 1024,
    "titan-embed": 1536,
    "embed-v4": 1536,
    "light-v3": 384,
    "embed-english-v3": 1024,
    "embed-multilingual-v3": 1024,
    "mistral-embed": 1024,
    "codestral-embed": 1536,
    "nomic-embed-text": 768,
    "mxbai-embed-large": 1024,
    "minilm": 384,
    "mpnet-base": 768,
    "bge-small": 384,
    "bge-base": 768,
    "bge-": 1024,
    "e5-small": 384,
    "e5-base": 768,
    "e5-large": 1024,
    "snowflake-arctic-embed": 1024,
    "qwen3-embedding-0.6b": 1024,
    "qwen3-embedding-4b": 2560,
    "qwen3-embedding": 4096,
}
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")  # Chinese and Japanese have no spaces


def size_of(model: str, wanted: Json, usual: int) -> int:
    """The size that was asked for, or else the model's own. An unknown model has the usual one."""
    if wanted is None:
        name = model.lower().replace(":", "-")
        return next((size for part, size in _SIZES.items() if part in name), usual)
    if type(wanted) is not int or not 1 <= wanted <= LARGEST_SIZE:
        raise MalformedError(f"the dimensions must be an integer from 1 to {LARGEST_SIZE}")
    return wanted


def texts_in(given: Json) -> list[str]:
    """The texts of an input that is one or a list. Token numbers stand for words."""
    if isinstance(given, str):
        return [given]
    if isinstance(given, list) and given:
        if all(isinstance(each, str) for each in given):
            return given
        rows = given if isinstance(given[0], list) else [given]
        if all(isinstance(row, list) and all(type(n) is int for n in row) for row in rows):
            return [" ".join(map(str, row)) for row in rows]
    raise MalformedError("the input must be a text, or a list of one or more texts")


def vector(text: str, size: int) -> list[float]:
    """A unit vector. Its first number is the same for all texts, and each word moves four more."""
    if size == 1:
        return [1.0]
    counts = [0] * (size - 1)
    for word in set(_WORD.findall(text.casefold())) or {ascii(text)}:
        for number in struct.unpack("<4i", blake2b(word.encode(), digest_size=16).digest()):
            counts[number % len(counts)] += 1 if number < 0 else -1
    if not any(counts):  # in a tiny vector, the words can cancel out
        counts[0] = 1
    scale = math.sqrt(1 - UNRELATED) / math.hypot(*counts)
    return [round(math.sqrt(UNRELATED), 9), *(round(count * scale, 9) for count in counts)]


def as_base64(numbers: list[float]) -> str:
    return b64encode(struct.pack(f"<{len(numbers)}f", *numbers)).decode()


def tokens_in(texts: list[str]) -> int:
    return sum(writing.tokens(len(text)) for text in texts)
