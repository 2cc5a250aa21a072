"""A throwaway certificate authority, by which an audit answers for a model's own host.

Its key is made in memory, and ends with the process. Only the audited command is told to trust it.
"""

import re
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # slow to import, and a check has no need of it
    import trustme

# Each names a file of the certificates that some clients trust.
_VARIABLES = (
    *("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE"),
    *("NODE_EXTRA_CA_CERTS", "DENO_CERT", "HTTPLIB2_CA_CERTS", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"),
)
_CERTIFICATE = re.compile(rb"-----BEGIN [A-Z ]*CERTIFICATE-----.+?CERTIFICATE-----", re.DOTALL)


@contextmanager
def trusted(variables: Mapping[str, str], *, with_real_roots: bool) -> Iterator[dict[str, str]]:
    """Yields what to set over these variables, so that clients trust the authority."""
    roots = _real_roots(variables) if with_real_roots else []
    with TemporaryDirectory(prefix="arena-") as folder:
        file = Path(folder, "trusted.pem")
        file.write_bytes(b"\n".join([*roots, _authority().cert_pem.bytes()]))
        yield dict.fromkeys(_VARIABLES, str(file))


class Tls:
    """The server's end of one encrypted connection. It does no I/O of its own."""

    def __init__(self, host: str) -> None:
        self._received, self._to_send = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._state = _context(host).wrap_bio(self._received, self._to_send, server_side=True)

    def decrypt(self, data: bytes) -> bytes:
        """The plain bytes that have now come whole. Raises `SSLError` if the client objects."""
        self._received.write(data)
        plain = bytearray()
        with suppress(ssl.SSLWantReadError):
            while piece := self._state.read(2**16):
                plain += piece
        return bytes(plain)

    def encrypt(self, plain: bytes) -> bytes:
        """What to send for these bytes, after whatever the handshake owes the client."""
        if plain:
            self._state.write(plain)
        return self._to_send.read()


@cache
def _authority() -> "trustme.CA":
    import trustme

    return trustme.CA(organization_name="arena audit")


@cache
def _context(host: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    _authority().issue_cert(host).configure_cert(context)
    return context


def _real_roots(variables: Mapping[str, str]) -> list[bytes]:
    """Each certificate that some client would trust with no audit around it."""
    import certifi

    system = ssl.get_default_verify_paths().openssl_cafile
    files = [
        Path(each) for each in (system, certifi.where(), *map(variables.get, _VARIABLES)) if each
    ]
    if folder := variables.get("SSL_CERT_DIR"):
        files += Path(folder).glob("*")
    found = []
    for file in files:
        with suppress(OSError):
            found += _CERTIFICATE.findall(file.read_bytes())
    return list(dict.fromkeys(found))
