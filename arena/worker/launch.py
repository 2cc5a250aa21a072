"""A script that makes `arena.worker` importable, and nothing else of the harness's environment."""

import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[:] = [folder for folder in sys.path if Path(folder) != Path(__file__).parent]
    sys.path += sys.argv[3:]  # last, so that a user's files never shadow a framework
    spec = importlib.util.spec_from_file_location(
        "arena", Path(__file__).parents[1] / "__init__.py"
    )
    assert spec is not None and spec.loader is not None
    sys.modules["arena"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["arena"])

    if sys.argv[1] == "--describe":
        from arena.worker import describe

        describe.main()
    elif sys.argv[1] == "--scan":
        from arena.worker.scan import sites

        sites.main()
    elif sys.argv[1] == "--drive":
        from arena.worker.drive import loop

        loop.main()
    elif sys.argv[1] == "--gateway":
        from arena.worker import gateway

        gateway.main(sys.argv[2])
    else:
        from arena.worker import serve

        serve.main(sys.argv[1], lanes=int(sys.argv[2]))
