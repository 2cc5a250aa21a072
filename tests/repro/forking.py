"""Runs Python scripts in a framework's environment, with one import of the framework for all.

Each script runs as `__main__` in a fork, and leaves what it did in a .json beside it. Its `repr`
is the worker's encoder, so that the value that it prints can be compared with the trial's.
"""

import ast
import io
import json
import os
import runpy
import signal
import sys
import traceback
from pathlib import Path
from wsgiref import simple_server

WORKER = Path(__file__).parents[2] / "arena" / "worker"
encode = runpy.run_path(str(WORKER / "encode.py"))["encode"]
blocked = runpy.run_path(str(WORKER / "loopback.py"))["allow_nothing_else"]()
seen = {"requests": [], "exception": None}
make_server = simple_server.make_server


def recording_server(host, port, application):
    def recorded(environ, respond):
        body = environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"] or 0))
        seen["requests"].append([environ["PATH_INFO"], body.decode()])
        return application(environ | {"wsgi.input": io.BytesIO(body)}, respond)

    return make_server(host, port, recorded)


def import_as(script):
    for node in ast.parse(script.read_text(encoding="utf-8")).body:
        code = ast.unparse(node)
        if isinstance(node, ast.Import | ast.ImportFrom) or code.startswith("os.environ.update"):
            exec(code, {"os": os})


def run(script):
    signal.alarm(120)
    for number, suffix in ((1, ".out"), (2, ".err")):
        os.dup2(os.open(script.with_suffix(suffix), os.O_WRONLY | os.O_CREAT | os.O_TRUNC), number)
    try:
        runpy.run_path(str(script), {"repr": encode}, "__main__")
    except BaseException as error:
        seen["exception"] = type(error).__name__
        traceback.print_exc()
    sys.stdout.flush()
    sys.stderr.flush()
    script.with_suffix(".json").write_text(json.dumps(seen | {"blocked": blocked}))
    os._exit(0)


if __name__ == "__main__":
    simple_server.make_server = recording_server
    for script in map(Path, sys.argv[1:]):
        import_as(script)
        if child := os.fork():
            os.waitpid(child, 0)
        else:
            run(script)
