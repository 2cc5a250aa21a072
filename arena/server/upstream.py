"""One live target's connection. It alone holds the key, and it knows when to wait or to stop."""

import asyncio
import ipaddress
import random
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from arena import __version__
from arena.bodies import as_bytes, as_text, body_of
from arena.dialects.dialect import Outgoing
from arena.dialects.neutral import MalformedError, Reply, Response
from arena.model import Target
from arena.providers import live
from arena.server.recorder import Incoming
from arena.server.secrets import Secrets, basic_credentials, key_of
from arena.traffic.complaints import Complaint, complaint_in

FIRST_BACKOFF_SECONDS = 0.5
LONGEST_BACKOFF_SECONDS = 30
MAX_REPLY_BYTES = 32 * 2**20

_RETRY_DELAY = re.compile(r'"retryDelay":\s*"([\d.]+)s"')  # Gemini's Retry-After, in the body


@dataclass(frozen=True)
class Attempt:
    """One try at a live request, and how it ended."""

    response: Response  # with no secret in it
    seconds: float
    result: Reply | Complaint
    retry_after: float = 0.0
    connected: bool = True


class Upstream:
    def __init__(self, target: Target, secrets: Secrets, timeout: float) -> None:
        self._target, self._secrets, self._timeout = target, secrets, timeout
        self._key = key_of(target)
        self._proxy = _proxy_for(live.base_url(target))
        self._session: aiohttp.ClientSession | None = None
        self._not_before = 0.0

    def hold_off(self, seconds: float) -> None:
        """A rate limit is the target's, so every trial waits for it."""
        self._not_before = max(self._not_before, time.monotonic() + seconds)

    async def wait_for_turn(self) -> None:
        while (left := self._not_before - time.monotonic()) > 0:
            await asyncio.sleep(left)

    async def post(self, incoming: Incoming) -> Attempt:
        started, content = time.monotonic(), bytearray()
        try:
            status, headers = await self._fetch(incoming, content)
        except (aiohttp.ClientError, asyncio.TimeoutError, OSError) as error:
            timed_out = isinstance(error, asyncio.TimeoutError)
            why = f"no whole reply in {self._timeout:g} s" if timed_out else str(error)
            why = self._secrets.out_of_error(why or type(error).__name__)
            partial = self._secrets.out_of_error(content.decode(errors="replace"))
            response = Response(0, f"{why}\n{partial}".strip())
            connected = not isinstance(error, aiohttp.ClientConnectorError)
            complaint = Complaint("transport", why)
            return Attempt(response, time.monotonic() - started, complaint, connected=connected)
        seconds, kind = time.monotonic() - started, headers.get("content-type", "application/json")
        received = body_of(bytes(content), kind)
        why = ""
        if status == 200:
            try:
                response = Response(200, self._secrets.out_of_reply(received), kind)
                return Attempt(response, seconds, incoming.dialect.read_reply(response.body))
            except MalformedError as error:
                why = self._secrets.out_of_error(str(error))
        body = self._secrets.out_of_error(as_text(received))
        complaint = complaint_in(status, body)
        status = complaint.status
        if not status:
            complaint = Complaint("transport", why)
        if 300 <= status < 400:
            complaint = Complaint(
                "address", "a redirect, which is never followed with a key", status
            )
        return Attempt(
            Response(status, body, kind), seconds, complaint, _retry_after(headers, body)
        )

    async def get(self, path: str) -> str:
        """What the server has at a path beside its API, or nothing if it does not answer."""
        base = urlsplit(live.base_url(self._target))
        root = base.path.rstrip("/").removesuffix("/v1")
        url = base._replace(path=root + path).geturl()
        is_keyed = self._key and not base.username
        headers = {"authorization": f"Bearer {self._key}"} if is_keyed else {}
        timeout = aiohttp.ClientTimeout(total=self._timeout)
        with suppress(aiohttp.ClientError, asyncio.TimeoutError, OSError):
            async with aiohttp.request(
                "GET", url, headers=headers, proxy=self._proxy, timeout=timeout,
                allow_redirects=False,
            ) as response:  # fmt: skip
                return await response.text(errors="replace")
        return ""

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None

    async def _fetch(self, incoming: Incoming, content: bytearray) -> tuple[int, Mapping[str, str]]:
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=self._timeout),
        )
        outgoing = self._outgoing(incoming)
        async with self._session.post(
            URL(outgoing.url, encoded=True),  # as it was signed
            data=outgoing.body,
            headers=outgoing.headers,
            proxy=self._proxy,
            allow_redirects=False,
        ) as response:
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > MAX_REPLY_BYTES:
                    content.clear()
                    raise aiohttp.ClientPayloadError(f"a reply of over {MAX_REPLY_BYTES >> 20} MB")
            return response.status, response.headers

    def _outgoing(self, incoming: Incoming) -> Outgoing:
        """Made for each attempt, since a signature holds for a short time only."""
        dialect, own = incoming.dialect, incoming.headers
        headers = {name: own[name] for name in dialect.forwarded_headers if name in own}
        is_text = isinstance(incoming.body, str)
        headers["content-type"] = "application/json" if is_text else own["content-type"]
        headers["user-agent"] = f"arena/{__version__}"
        url, body = live.endpoint(self._target, incoming.request), as_bytes(incoming.body)
        headers |= live.authenticator(self._target)(Outgoing(url, dict(headers), body), self._key)
        self._secrets.add(headers[name] for name in dialect.secret_headers if name in headers)
        if basic := basic_credentials(live.base_url(self._target)):
            headers["authorization"] = f"Basic {basic}"
        return Outgoing(url, headers, body)


def backoff(failures: int) -> float:
    longest = min(FIRST_BACKOFF_SECONDS * 2.0 ** min(failures - 1, 16), LONGEST_BACKOFF_SECONDS)
    return random.uniform(longest / 2, longest)


def _retry_after(headers: Mapping[str, str], body: str) -> float:
    delay = _RETRY_DELAY.search(body)
    given = headers.get("retry-after") or (delay[1] if delay else "")
    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after-ms", "")) / 1000)
    with suppress(ValueError):
        return max(0.0, float(given))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(given).timestamp() - time.time())
    return 0.0


def _proxy_for(url: str) -> str | None:
    """aiohttp's own `trust_env` would also send whatever ~/.netrc holds."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    with suppress(ValueError):
        if host == "localhost" or ipaddress.ip_address(host).is_loopback:
            return None
    return None if proxy_bypass(host) else getproxies().get(parts.scheme)
