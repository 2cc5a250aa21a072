"""Runs the three studies and structured_output against a small real model on this machine.

It proves the plumbing. The model is far too small for its scores to say anything about others.
"""

import argparse
import subprocess
import sys
import threading
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from start import enter_environment

PORT = 18471  # fixed, since --resume needs the same address
PARAMETERS = ("max_tokens=128", "temperature=0.8", "seed=1")
RUNS = {  # few repeats, so that one core is done in about twenty minutes
    "tool_fidelity": ["--repeats", "5"],
    "schema_mutation": [],
    "schema_evolution": ["--repeats", "4"],
    # No control: given a tool and no format, this model can search again and again for minutes.
    "structured_output": ["--entry", "raw", "--entry", "vanilla_typed"],
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/local-model"), help="is resumed")
    parser.add_argument("--port", type=int, default=PORT)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--serve", action="store_true", help="only serve the model, until Ctrl-C")
    parser.add_argument("--write", action="store_true", help="put the results in results.md")
    options = parser.parse_args()
    enter_environment()
    from arena.errors import InputError
    from scripts.local_model.results import write
    from scripts.local_model.server import MODEL, serving

    try:
        with serving(options.port, options.threads) as url:
            flags = ["--provider", "compatible", "--base-url", url, "--model", MODEL]
            flags += ["--concurrency", "1", *(f"--param={one}" for one in PARAMETERS)]
            if options.serve:
                print(" ".join(["arena run ARENA", *flags]), flush=True)
                threading.Event().wait()
            command = [sys.executable, "-m", "arena", "run", *flags, "--resume"]
            status = max(
                subprocess.call([*command, arena, *own, "--out", options.out / arena])
                for arena, own in RUNS.items()
            )
        if options.write:
            write([options.out / arena for arena in RUNS])
        return status
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
