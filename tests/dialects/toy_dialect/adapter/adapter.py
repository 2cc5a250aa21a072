"""A client of the toy API. It lists the models first, as some real ones do."""

import json
from urllib.request import urlopen


def ask(task):
    endpoint = task.endpoint
    urlopen(f"{endpoint.base_url}/models").close()
    body = json.dumps({"words": task.prompt, "shape": task.schema}).encode()
    with urlopen(f"{endpoint.base_url}/{endpoint.model}/stream", body) as frames:
        said = b""
        while head := frames.read(5):
            said += frames.read(int.from_bytes(head[1:], "big"))
    return said.decode()
