"""A project's TypeScript and JavaScript files, sifted by their words before Node.js is needed."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from arena.load.text import SCRIPT_SUFFIXES, decode
from arena.model import Api
from arena.project.layout import own_files
from arena.runtimes.node.pins import PACKAGE

_GENERATED_FILE = re.compile(r"\.(min\.js|d\.[cm]?ts)$")
_GENERATED_FOLDERS = ("dist", "out", "coverage", "vendor", "public")
# A file that has all three may send a request of its own. worker/node/scan/apis.mjs decides.
_SIGNS_OF_A_REQUEST = (
    re.compile(rb"\b(model|modelId|messages|contents)[\"']?\s*[:,}]"),
    re.compile(rb"\b(tools|functions|toolConfig|\w*[fF]ormat|response\w*Schema)[\"'\]]*\s*[:,}=]"),
    re.compile(
        rb"(?i)(create|parse|stream|tool\w*|chat|complete|fetch|post|content|model|command)[(<]"
    ),
)
_SIGNS_OF_A_SERVER = (
    re.compile(rb"@modelcontextprotocol/|fastmcp"),
    re.compile(rb"\bnew (McpServer|Server|FastMCP)\b"),
)


@dataclass(frozen=True)
class Scripts:
    """The scripts of one project."""

    texts: dict[str, bytes]  # by the path from the project's root
    manifests: bytes  # all of its package.json files

    @classmethod
    def below(cls, root: Path) -> "Scripts":
        """A project with no package.json has none, since its scripts are those of web pages."""
        files = list(own_files(root, PACKAGE, *SCRIPT_SUFFIXES))
        is_a_package = any((each / PACKAGE).is_file() for each in (root, *root.parents))
        texts = {}
        for file in files if is_a_package or any(each.name == PACKAGE for each in files) else ():
            if not _is_generated(file, root):
                with suppress(OSError):
                    text = decode(file.read_bytes(), file, "replace")
                    texts[file.relative_to(root).as_posix()] = text.encode()
        manifests = [texts.pop(name) for name in list(texts) if name.endswith(PACKAGE)]
        return cls(texts, b" ".join(manifests))

    def with_sites(self, apis: Sequence[Api]) -> list[str]:
        """The files that import a framework, or have the words of one of its calls."""
        imports_one = _naming(glob for api in apis for glob in api.imports).search
        in_use = (api for api in apis if _naming(api.imports).search(self.manifests))
        spellings = (each.encode() for api in in_use for each in (*api.output, *api.tool))
        calls = [re.findall(rb"[A-Za-z_]\w*", each) for each in spellings]
        return [
            name
            for name, text in self.texts.items()
            if imports_one(text)
            or any(all(word in text for word in words) for words in calls)
            or _has_all(text, _SIGNS_OF_A_REQUEST)
        ]

    def with_servers(self) -> tuple[str, ...]:
        """The files that define an MCP server."""
        texts = self.texts.items()
        return tuple(name for name, text in texts if _has_all(text, _SIGNS_OF_A_SERVER))


def _is_generated(file: Path, root: Path) -> bool:
    """A folder's name counts only at the top of a package: `app/api/public` holds routes."""
    folders = (root / each for each in file.relative_to(root).parents[:-1])
    return bool(_GENERATED_FILE.search(file.name)) or any(
        each.name in _GENERATED_FOLDERS
        and (each.parent == root or (each.parent / PACKAGE).is_file())
        for each in folders
    )


def _has_all(text: bytes, signs: Iterable[re.Pattern[bytes]]) -> bool:
    return all(each.search(text) for each in signs)


def _naming(globs: Iterable[str]) -> re.Pattern[bytes]:
    """A pattern for one of these packages, as an import or a dependency names it."""
    names = "|".join(re.escape(each).replace(r"\*", r"[\w.-]*") for each in globs) or "(?!)"
    quoted = rf"""["']({names})(/[\w./-]*)?["']"""
    imported, listed = rf"(from|import|require)\s*\(?\s*{quoted}", rf'{quoted}\s*:\s*"[\w^~*>]'
    return re.compile(f"{imported}|{listed}".encode())
