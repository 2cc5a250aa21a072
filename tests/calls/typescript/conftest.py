import textwrap
from pathlib import Path

import pytest

from arena.load.adapters import load_adapters
from arena.runtimes import prepare_and_wait
from arena.runtimes.requirements import with_layers


@pytest.fixture
def package(write, tmp_path):
    """Writes a package's files. Its node_modules are those of an adapter's real framework."""

    def package(framework, files, folder="."):
        adapter = load_adapters()[framework]
        write(f"{folder}/package.json", (adapter.folder / "package.json").read_text())
        installed = Path(prepare_and_wait(with_layers(adapter)).folder, "node_modules")
        (tmp_path / folder / "node_modules").symlink_to(installed)
        for name, text in files.items():
            write(f"{folder}/{name}", textwrap.dedent(text).lstrip())

    return package
