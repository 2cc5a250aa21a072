"""Every bundled adapter, on every dialect that it declares. Minutes each, after the downloads."""

import ipaddress
import re
import shutil
import subprocess
import sys

import pytest

from arena.load.adapters import load_adapters
from tests.conftest import needs_node, rows

ARENAS = ("structured_output", "schema_violation", "tool_arguments", "wire_fidelity")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.parametrize(
        "bundled",
        [
            pytest.param(adapter, id=name, marks=[needs_node] * (adapter.runtime == "node"))
            for name, adapter in load_adapters().items()
        ],
    ),
]


def entries(adapter):
    return [word for entry in adapter.declares for word in ("--entry", entry)]


def test_it_conforms(cli, bundled):
    cli("adapter", "test", bundled.id, "--dialect", "all")


def test_no_trial_ends_in_error(cli, bundled, tmp_path):
    cli("run", *ARENAS, *entries(bundled), "--dialect", "all", "--out", "run")
    assert {row["entry"] for row in rows(tmp_path / "run") if row["calls"]} == set(bundled.declares)


def test_cells_are_the_same_in_any_order(cli, bundled):
    for seed in "12":
        cli("run", *ARENAS[1:3], *entries(bundled), "--shuffle", seed, "--out", seed)
    assert cli("baseline", "1").stdout == cli("baseline", "2").stdout


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_keyless_run_stays_on_loopback(cli, bundled, tmp_path):
    run = ["run", "structured_output", *entries(bundled), "--dialect", "all"]
    cli(*run, "--case", "valid")  # builds the environment, which is a download
    trace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg,sendmmsg"]
    command = [*trace, "-o", "trace", sys.executable, "-m", "arena", *run, "--out", "run"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    calls = (tmp_path / "trace").read_text()
    peers = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', calls))
    assert peers and all(ipaddress.ip_address(peer).is_loopback for peer in peers)
    assert "htons(53)" not in calls
    assert '"blocked"' not in (tmp_path / "run/evidence.jsonl").read_text()
