"""One patient client for every outside service: paced, retrying and caching.

Messages name the service and the cause, never a query, a header or a reply's text,
so that keys stay out of them.
"""

import logging
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Self, TypeVar

import httpx

from ipocast.core.console import say
from ipocast.core.errors import InputError
from ipocast.core.files import digest, replacing

T = TypeVar("T")

ATTEMPTS = 3
FAILURES_IN_A_ROW = 3
LONGEST_WAIT = 3600.0
MAX_BYTES = 256 * 2**20
_ABSENT = b""  # what the cache holds for "no such thing"


class ServiceError(InputError):
    """A request failed, so nothing is known of what it asked for."""


class NotFoundError(ServiceError):
    """The service answered that it has no such thing."""


class DeniedError(ServiceError):
    """The service will not answer this user, and asking again cannot help."""


class ThrottledError(ServiceError):
    def __init__(self, retry_after: float | None = None) -> None:
        super().__init__("over the rate limit")
        self.retry_after = retry_after


def check_status(status: int, body: bytes) -> None:
    """The usual meaning of each status."""
    if status == 429:
        raise ThrottledError
    if status != 200:
        kinds = {401: DeniedError, 403: DeniedError, 404: NotFoundError}
        raise kinds.get(status, ServiceError)(f"HTTP {status}")


@dataclass(frozen=True)
class Service:
    """Where a service is, and how it must be asked: at most `calls` in any `seconds`."""

    name: str
    url: str
    calls: int = 1
    seconds: float = 1.0
    cooldown: float = 60.0  # the wait after throttling that names none
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    secret_params: Mapping[str, str] = field(default_factory=dict, repr=False)
    check: Callable[[int, bytes], None] = check_status
    cache_absence: bool = False  # "not found" is an answer here, as for a delisted ticker


class Client:
    """Use as a context manager. `wait_scale` multiplies every pause; 0 suits a local server."""

    def __init__(self, service: Service, cache: Path | None = None, wait_scale: float = 1) -> None:
        if not all(text.isascii() and text.isprintable() for text in service.headers.values()):
            raise InputError(f"{service.name}: a key or contact must be one line of plain ASCII")
        self.service = service
        self._cache = cache
        self._wait_scale = wait_scale
        self._finished: deque[float] = deque(maxlen=service.calls)
        self._failures = 0
        self._stopped: str | None = None
        self._http = httpx.Client(headers=service.headers, timeout=30, follow_redirects=True)

    def __enter__(self) -> Self:
        logging.getLogger("httpx").addFilter(self._may_log)
        return self

    def __exit__(self, *_: object) -> None:
        logging.getLogger("httpx").removeFilter(self._may_log)
        self._http.close()

    def get(
        self,
        path: str,
        parse: Callable[[bytes], T],
        *,
        params: Mapping[str, str] | None = None,
        edition: str | None = None,
    ) -> T:
        """GET `path` under the service's address. See `obtain`."""
        query = dict(params or {})
        return self.obtain([path, query], lambda: self._download(path, query), parse, edition)

    def obtain(
        self,
        key: object,
        ask: Callable[[], bytes],
        parse: Callable[[bytes], T],
        edition: str | None,
    ) -> T:
        """Parse what `ask` returns, or raise a ServiceError.

        `parse` rejects a reply with a ValueError, and a rejected reply is asked for again.
        Given an `edition`, an accepted reply is cached under `key` until the edition changes.
        """
        if self._cache is None or edition is None:
            return self._persist(ask, parse)[1]
        name = digest(self.service.url, key)
        entry = self._cache / f"{name}.{digest(edition)}"
        if entry.exists():
            if (body := entry.read_bytes()) == _ABSENT:
                raise NotFoundError("not found")
            try:
                return parse(body)
            except ValueError:
                entry.unlink()

        def keep(body: bytes) -> None:
            for older in entry.parent.glob(f"{name}.*"):
                older.unlink(missing_ok=True)
            with replacing(entry) as draft:
                draft.write_bytes(body)

        def ask_noting_absence() -> bytes:
            try:
                return ask()
            except NotFoundError:
                if self.service.cache_absence:
                    keep(_ABSENT)
                raise

        body, value = self._persist(ask_noting_absence, parse)
        keep(body)
        return value

    def _persist(self, ask: Callable[[], bytes], parse: Callable[[bytes], T]) -> tuple[bytes, T]:
        if self._stopped:
            raise ServiceError(self._stopped)
        for attempt in range(1, ATTEMPTS + 1):
            try:
                body = self._paced(ask)
                value = parse(body)
            except NotFoundError:
                self._failures = 0
                raise
            except ValueError as error:
                fault = error
            else:
                self._failures = 0
                return body, value
            pause = 2.0**attempt
            if isinstance(fault, ThrottledError):
                pause = self.service.cooldown if fault.retry_after is None else fault.retry_after
            if attempt == ATTEMPTS or isinstance(fault, DeniedError) or pause > LONGEST_WAIT:
                break
            self._wait(pause)

        cause = fault if isinstance(fault, InputError) else "an unexpected reply"
        message = f"{self.service.name}: {cause}"
        self._failures += 1
        # Asking on would only lengthen a block, or the wait on a host that is down.
        if isinstance(fault, DeniedError | ThrottledError) or self._failures >= FAILURES_IN_A_ROW:
            self._stopped = message
        raise ServiceError(message) from None

    def _paced(self, ask: Callable[[], bytes]) -> bytes:
        if len(self._finished) == self.service.calls:
            self._wait(self._finished[0] + self.service.seconds - time.monotonic())
        try:
            return ask()
        finally:
            self._finished.append(time.monotonic())

    def _wait(self, seconds: float) -> None:
        seconds = max(seconds, 0) * self._wait_scale
        if seconds >= 30:
            say(f"Waiting {seconds:.0f} s for {self.service.name}'s rate limit.")
        time.sleep(seconds)

    def _download(self, path: str, query: Mapping[str, str]) -> bytes:
        url = self.service.url.rstrip("/") + path
        body = bytearray()
        try:
            params = {**query, **self.service.secret_params} or None
            with self._http.stream("GET", url, params=params) as reply:
                for chunk in reply.iter_bytes():
                    body += chunk
                    if len(body) > MAX_BYTES:
                        raise ServiceError(f"a reply of over {MAX_BYTES // 2**20} MB")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ServiceError(f"no whole reply ({type(error).__name__})") from None
        try:
            self.service.check(reply.status_code, bytes(body))
        except ThrottledError:
            raise ThrottledError(retry_seconds(reply.headers.get("Retry-After", ""))) from None
        if not body:
            raise ServiceError("an empty reply")
        return bytes(body)

    def _may_log(self, record: logging.LogRecord) -> bool:
        """httpx logs each request's whole address."""
        return not any(f"{name}=" in record.getMessage() for name in self.service.secret_params)


def retry_seconds(retry_after: str) -> float | None:
    """Retry-After holds seconds or a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except ValueError:
        return None
