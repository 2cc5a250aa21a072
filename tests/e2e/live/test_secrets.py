import json
import os
from base64 import b64decode

import psutil
import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from arena.model import Target
from arena.server.secrets import Secrets
from tests.e2e.live.endpoint import error

KEY = "sk-canary-Zq81/Lm4Xw+7Rt2Vb9Yh3Kd6"
PASSWORD, TOKEN = "canaryPw5Gj8Nc1Fs", "canaryTk3Hu6Ae9Wi"
FORMATS = ("table", "markdown", "html", "json", "csv", "junit")


def traces(text):
    parts = ("Zq81/Lm4Xw", "Zq81\\/Lm4Xw", "Zq81%2FLm4Xw", "7Rt2Vb9Yh3", PASSWORD, TOKEN)
    return [part for part in parts if part in text]


def test_a_canary_is_found_nowhere_though_the_endpoint_echoes_it(cli, endpoint, landmark, tmp_path):
    workers = []

    def echo(seen):
        for process in psutil.Process().children(recursive=True):
            if any("launch.py" in word for word in process.cmdline()):
                workers.append(json.dumps([process.environ(), process.cmdline()]))
        header = seen.headers["authorization"]
        plain = b64decode(header[6:]).decode() if header.startswith("Basic") else header
        said = f"{header} {plain} {plain[:-5]}... at {seen.path}"
        status = int(seen.request.model)
        if status == 200:
            return json.dumps({"name": f"{header} {plain} {seen.path}", "year": 1})
        response = error(status, said, {"X-Echo": header})
        response.text = response.text.replace("/", "\\/")
        return response

    server = endpoint(echo)
    in_url = server.url.replace("://", f"://user:{PASSWORD}@") + f"?key={TOKEN}&api-version=1"
    flags = ["--provider", "compatible", "--base-url", server.url, "--retries", 1, "--out", "run"]
    for status in (200, 400, 401, 500):
        flags += [
            "--model",
            status,
            "--target",
            f"compatible:{status},variant=url,base_url={in_url}",
        ]
    environment = os.environ | {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": server.url}
    done = [cli("run", landmark, *flags, "--dry-run", env=environment)]
    done += [cli("run", landmark, *flags, env=environment, exits=3)]
    done += [cli("report", "run", "--format", name) for name in FORMATS]
    done += [cli("show", "run", "raw", "tower", "--model", 401, "--full")]
    assert any(KEY in seen.headers["authorization"] for seen in server.seen)
    assert any(TOKEN in seen.path for seen in server.seen)
    stored = [path.read_text() for path in (tmp_path / "run").rglob("*") if path.is_file()]
    assert workers and "***" in done[1].stderr and "api-version=1" in "".join(stored)
    assert traces("".join([*stored, *workers, *(d.stdout + d.stderr for d in done)])) == []


@pytest.mark.parametrize(
    "flags",
    [
        ["--base-url", f"ftp://user:{PASSWORD}@127.0.0.1/v1"],
        ["--base-url", f"http://user:{PASSWORD}@127.0.0.1:port/v1"],
        ["--base-url", "http://127.0.0.1/v1", "--param", f"api_key={TOKEN}"],
        ["--base-url", "http://127.0.0.1/v1", "--param", f"body.auth.token={TOKEN}"],
        ["--base-url", "http://127.0.0.1/v1", "--param", f"key_env={TOKEN}"],
    ],
)
def test_a_key_in_the_wrong_place_is_refused_and_not_repeated(cli, landmark, flags):
    done = cli("run", landmark, "--model", "m", "--dry-run", *flags, exits=2)
    assert traces(done.stdout + done.stderr) == []


@given(st.text(), st.integers(0, len(KEY) - 10), st.integers(10, len(KEY)), st.text())
def test_no_long_part_of_a_key_survives_in_an_error(before, start, length, after):
    part = KEY[start : start + length]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OWN_KEY", KEY)
        secrets = Secrets([Target("compatible", key_env="OWN_KEY")])
    assert part[:10] not in secrets.out_of_error(before + part + after)


def test_a_placeholder_key_does_not_change_a_reply(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    assert Secrets([]).out_of_reply('{"unit": "none"}') == '{"unit": "none"}'


def test_openais_key_goes_to_another_server_only_when_asked(live, endpoint, landmark, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server = endpoint(lambda seen: web.Response(status=401))
    (row,) = live(landmark, server).rows()
    assert "key_env=NAME" in row["reason"]
    live(landmark, server, out="asked", parameters=["key_env=OPENAI_API_KEY"])
    assert [KEY in str(seen.headers) for seen in server.seen] == [False, True]


def test_a_token_in_a_urls_path_is_masked():
    url = "https://gateway.example/gw_Zk29fPq81LmN03xyAb/gpt-4o-mini-2024-07-18/v1"
    masked = Secrets([Target("compatible", base_url=url)]).out_of_setting(url)
    assert masked == "https://gateway.example/***/gpt-4o-mini-2024-07-18/v1"


@pytest.mark.parametrize(
    "login",
    [
        "-H 'X-API-Key: hunter2'",
        "-H 'Authorization: Basic hunter2'",
        "-H 'Cookie: theme=dark; session=hunter2'",
        "-H X-Auth-Token:hunter2",
        "-u ann:hunter2",
    ],
)
def test_a_login_in_an_audited_request_is_masked(login):
    masked = Secrets([]).out_of_setting(f"curl {login} localhost:8000/token")
    assert "hunter2" not in masked and masked.endswith(" localhost:8000/token")
