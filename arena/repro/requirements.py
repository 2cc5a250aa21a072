"""The packages that a piece of code asks for, at the versions that a run had."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from packaging.requirements import InvalidRequirement, Requirement

from arena.model import Adapter
from arena.runtimes import runtime_of
from arena.runtimes.python import pins
from arena.runtimes.requirements import package_name

# A word in the name of a package or an extra, and what has a use for it: a dialect, or MCP.
_ONLY_FOR = {
    "anthropic": {"anthropic", "bedrock"},
    "google": {"gemini"},
    "gemini": {"gemini"},
    "mcp": {"mcp"},
}
_NEEDED_BY = {"EmailStr": "email-validator", "NameEmail": "email-validator"}
_FOR_ONE_PLATFORM = re.compile(r"node_modules|^@esbuild/|^fsevents$|-(x64|arm64)\b")


@dataclass(frozen=True)
class NpmPackages:
    """Lists a Node script's packages, as `npm install` takes them."""

    adapter: Adapter
    versions: Mapping[str, str]
    uses: Collection[str]

    def every_pin(self, imported: Collection[str]) -> list[str]:
        return self._pinned([name for name in self.versions if not _FOR_ONE_PLATFORM.search(name)])

    def direct(self, imported: Collection[str]) -> list[str]:
        """The packages that the code imports, and those that run it."""
        names = runtime_of(self.adapter).pins.package_names(self.adapter)
        used = {"/".join(each.split("/")[: 2 if each[0] == "@" else 1]) for each in imported}
        return self._pinned(used | (names & {"tsx", "zod"}))  # no framework installs those two

    def _pinned(self, names: Collection[str]) -> list[str]:
        return [f"{name}@{self.versions[name]}" for name in sorted(self.versions.keys() & names)]


@dataclass(frozen=True)
class PipPackages:
    """Lists a Python script's packages, as `pip install` takes them."""

    adapter: Adapter
    versions: Mapping[str, str]
    uses: Collection[str]  # the dialect, and perhaps "mcp"

    def every_pin(self, imported: Collection[str]) -> list[str]:
        # `--env current` lists packages that are beside the point.
        names = pins.package_names(self.adapter) | _packages_of(imported)
        return [f"{name}=={version}" for name, version in self.versions.items() if name in names]

    def direct(self, imported: Collection[str]) -> list[str]:
        """The direct dependencies, without those for other providers."""
        # An adapter imports its MCP client in a branch that only an MCP cell takes.
        imported = [each for each in imported if "mcp" in self.uses or "mcp" not in each.lower()]
        words = {word for name in imported for word in re.split("[._]", name)}

        def is_needed(name: str) -> bool:
            special = (set(name.split("-")) & _ONLY_FOR.keys()) - words
            is_foreign = any(_ONLY_FOR[word].isdisjoint(self.uses) for word in special)
            return name == self.adapter.package or not is_foreign

        extras = dict.fromkeys(_packages_of(imported), "")
        for wanted in _requirements(pins.direct(self.adapter)):
            if is_needed(name := package_name(wanted.name)):
                listed = ",".join(sorted(filter(is_needed, wanted.extras)))
                extras[name] = f"[{listed}]" if listed else extras.get(name, "")
        names = sorted(extras.keys() & self.versions.keys())
        return [f"{name}{extras[name]}=={self.versions[name]}" for name in names]


# By the adapter's runtime.
PACKAGES: dict[str, type[PipPackages | NpmPackages]] = {"python": PipPackages, "node": NpmPackages}


def _packages_of(imported: Collection[str]) -> set[str]:
    """The likely package of each dotted name. It counts only if the run had that package."""
    names = {package_name(each.partition(".")[0]) for each in imported}
    members = {each.rpartition(".")[2] for each in imported}
    return names | {package for member, package in _NEEDED_BY.items() if member in members}


def _requirements(text: str) -> Iterator[Requirement]:
    for line in text.splitlines():
        try:
            yield Requirement(line.partition(" #")[0])
        except InvalidRequirement:  # a comment, or one of pip's options
            continue
