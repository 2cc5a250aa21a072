"""Variables of the environment that the project's code turns out to need."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from arena.load.text import decode
from arena.model import Evidence, Raised
from arena.providers.lookup import is_a_models_key
from arena.server import dotenv
from arena.server.guard import stand_in_keys
from arena.worker.drive.stand_ins import MARK

_SAMPLES = (".env.example", ".env.sample", ".env.template", "example.env", "env.example")
# By a word in the variable's name: an address that is made up, and yet tells its provider.
_ADDRESSES = {"OLLAMA": f"http://{MARK}.test:11434/v1", "AZURE": f"https://{MARK}.ai.azure.com"}
_DEFAULT = re.compile(r"""environ\.setdefault\(\s*["'](\w+)["'],\s*["'](.+?)["']""")
_NAME = re.compile(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b")
_ABOUT_A_VARIABLE = re.compile(r"(?i)KeyError|\benv|variable|missing|\bset\b|required")
_MISSING_SETTING = re.compile(r"^(\w+)\n +Field required", re.MULTILINE)  # in Pydantic's words


class Variables:
    """Learns from errors which variables the code lacks, and makes up their values."""

    def __init__(self, root: Path, given: Collection[str]) -> None:
        self._root, self._given = root, given
        # One could steer another call elsewhere, so each is kept no longer than it is needed.
        self._by_package: dict[object, dict[str, str]] = {}
        self._for_imports: dict[str, str] = {}  # of the package that is in use
        self._for_this_way: dict[str, str] = {}

    def start_a_way(self) -> None:
        self._for_this_way = {}

    def use_for(self, package: object) -> dict[str, str]:
        self._for_imports = self._by_package.setdefault(package, {})
        return self._learned

    def learn_from(self, seen: Evidence, *, is_an_import: bool) -> bool:
        """Sets the variables that the step says it lacks, and returns whether any is new."""
        names = list(_named_in(seen.exception)) if seen.exception else []
        if not seen.exchanges:  # a framework may only log that it lacks a key
            names += filter(is_a_models_key, _NAME.findall(" ".join(seen.outputs.values())))
        names = [name for name in names if name not in self._given]
        new = {name: self._value(name) for name in names if name not in self._learned}
        (self._for_imports if is_an_import else self._for_this_way).update(new)
        return bool(new)

    def has_given(self, text: str) -> bool:
        """Whether a model's name or a host is one that arena chose."""
        return MARK in text or any(text in value for value in self._learned.values())

    @property
    def _learned(self) -> dict[str, str]:
        return self._for_imports | self._for_this_way

    def _value(self, name: str) -> str:
        sample = self._samples.get(name, "")
        if key := stand_in_keys([name]).get(name):
            return key
        if re.search("URL|URI|ENDPOINT|BASE$", name):
            named = (url for word, url in _ADDRESSES.items() if word in name)
            return sample if "://" in sample else next(named, f"https://{MARK}.test")
        if sample:
            return sample
        return "1" if re.search("PORT|SIZE|MAX|LIMIT|TIMEOUT", name) else MARK

    @cached_property
    def _samples(self) -> dict[str, str]:
        scripts = _text_of(self._root.glob("*.py"))
        samples = dotenv.parse(_text_of(self._root / name for name in _SAMPLES).encode())
        filled = {name: value for name, text in samples.items() if (value := _usable(text))}
        return dict(_DEFAULT.findall(scripts)) | filled


def _usable(sample: str) -> str:
    """The sample's value, or "" for a comment or a placeholder such as `<your key>`."""
    scheme = re.match(r"[\w+]+://", sample)
    if scheme and "<" in sample:  # a database's client refuses any scheme but its own
        return f"{scheme[0]}{MARK}.test"
    return "" if sample.startswith("#") or "<" in sample else sample


def _text_of(files: Iterable[Path]) -> str:
    texts = (decode(file.read_bytes(), errors="replace") for file in files if file.is_file())
    return "\n".join(texts)


def _named_in(raised: Raised) -> Iterator[str]:
    text = f"{raised.name}: {raised.message}"
    if _ABOUT_A_VARIABLE.search(text):
        yield from _NAME.findall(text)
    if raised.name == "KeyError":
        yield from re.findall(r"^'([A-Z]+)'$", raised.message)
    if re.search(r"validation errors? for \w*(Settings|Config)", text):
        yield from map(str.upper, _MISSING_SETTING.findall(text))
