import json

import pytest

from arena.load.schemas import read_schemas


@pytest.fixture
def read(tmp_path):
    def read(content, name="input.json", encoding="utf-8"):
        text = content if isinstance(content, str) else json.dumps(content, indent=1)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_schemas(str(tmp_path / name))

    return read
