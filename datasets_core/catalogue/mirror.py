"""One file on one mirror, over HTTP."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote_to_bytes

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.auth import HTTPBasicAuth

from ..errors import DownloadError
from ..host import atomic, progress, settings

CHUNK_BYTES = 1 << 16

_BUSY = (429, 500, 502, 503, 504)
# The first retry is made at once, and the others after one and two seconds.
_RETRIES, _BACKOFF = 3, 0.5
# A user, or a user and a password. An unescaped password may hold anything, but `host:8080/a@b` has none.
_LOGIN = re.compile(r"(?P<scheme>\w+://|)(?P<user>[^/:\[]*)(?::(?!//|\d+/)(?P<password>.*))?@", re.DOTALL)


class MirrorFailure(DownloadError):
    """This mirror gave no sound copy, though another may."""


class _Retry(urllib3.Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        return min(super().parse_retry_after(retry_after), settings.timeout())


class MirrorFile:
    """The login is taken out of the URL at once, so that no message, log or traceback can show it."""

    def __init__(self, url: str) -> None:
        self._url, self._login = url, None
        if found := _LOGIN.match(url):
            self._url = found["scheme"] + url[found.end() :]
            self._login = HTTPBasicAuth(unquote_to_bytes(found["user"]), unquote_to_bytes(found["password"] or ""))
        self._encoded = False

    def save(self, target: Path, checksum: str) -> None:
        """Write the file to `target` if it has this SHA-256."""
        # Many servers label a stored .gz as `Content-Encoding: gzip`, and a few really compress it again.
        try:
            self._save(target, checksum, decode=False)
        except MirrorFailure:
            if not self._encoded:
                raise
            self._save(target, checksum, decode=True)

    def _save(self, target: Path, checksum: str, decode: bool) -> None:
        digest, limit = hashlib.sha256(), settings.max_bytes()
        with atomic.replacing(target) as file, closing(self._chunks(decode, settings.timeout())) as chunks:
            for chunk in chunks:
                digest.update(chunk)
                file.write(chunk)
                if file.tell() > limit:
                    raise MirrorFailure(f"it sends more than the {limit} bytes that DATASETS_CORE_MAX_BYTES allows.")
            if digest.hexdigest() != checksum:
                raise MirrorFailure(f"its SHA256 is {digest.hexdigest()}, not {checksum}.")

    def _chunks(self, decode: bool, timeout: float) -> Generator[bytes, None, None]:
        retry = _Retry(
            _RETRIES, connect=0, read=0, other=0, status_forcelist=_BUSY, backoff_factor=_BACKOFF, raise_on_status=False
        )
        try:
            with requests.Session() as session:
                session.headers["Accept-Encoding"] = "identity"
                for scheme in ("http://", "https://"):
                    session.mount(scheme, HTTPAdapter(max_retries=retry))
                with session.get(self._url, auth=self._login, stream=True, timeout=timeout) as response:
                    response.raise_for_status()
                    self._encoded = "Content-Encoding" in response.headers
                    with progress.bar("Downloading", "B", response.raw.length_remaining) as advance:
                        for chunk in response.raw.stream(CHUNK_BYTES, decode_content=decode):
                            advance(len(chunk))
                            yield chunk
        except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
            raise MirrorFailure(f"{type(error).__name__}: {error}") from error

    def __repr__(self) -> str:
        return self._url
