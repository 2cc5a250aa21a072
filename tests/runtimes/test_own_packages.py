"""Which frameworks a project's package.json lists."""

import pytest

from arena.errors import InputError
from arena.load.adapters import load_adapters
from arena.runtimes.node.own_packages import is_used_beside


def uses_mastra(folder, manifest):
    (folder / "package.json").write_text(manifest, encoding="utf-8")
    return is_used_beside(folder / "schema.ts", load_adapters()["mastra"])


@pytest.mark.parametrize(
    ("manifest", "is_used"),
    [
        ('\ufeff{"dependencies": {"@mastra/core": "1"}}', True),
        ('{"dependencies": null, "devDependencies": {"@mastra/core": "1"}}', True),
        ('{"dependencies": [1], "devDependencies": 2}', False),
    ],
)
def test_only_tables_of_dependencies_count(tmp_path, manifest, is_used):
    assert uses_mastra(tmp_path, manifest) == is_used


def test_a_manifest_that_is_no_object_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="is not a JSON object"):
        uses_mastra(tmp_path, "[1]")
