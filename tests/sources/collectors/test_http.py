import logging
import traceback
from email.utils import formatdate

import pytest

from ipocast.core.errors import InputError
from ipocast.sources import http
from ipocast.sources.http import Client, NotFoundError, Service, ServiceError
from tests.sources.collectors.services import Reply, Server


class Clock:
    """Time that passes only by sleeping."""

    def __init__(self):
        self.now = 1e9

    def sleep(self, seconds):
        self.now += seconds

    def time(self):
        return self.now

    monotonic = time


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(http, "time", clock := Clock())
    return clock


@pytest.fixture
def server():
    with Server() as running:
        yield running


def only_ok(body):
    if body != b"ok":
        raise ValueError(body)
    return body


def client(server, cache=None, **options):
    return Client(Service("Test", server.url, **{"seconds": 0, **options}), cache)


def test_requests_keep_within_the_rate_limit(server, clock):
    with client(server, calls=3, seconds=10) as asker:
        times = [asker.get("/", lambda _: clock.now - 1e9) for _ in range(7)]
    assert times == [0, 0, 0, 10, 10, 10, 20]


@pytest.mark.parametrize(
    ("retry_after", "wait"), [("17", 17), (formatdate(1e9 + 40, usegmt=True), 40), ("soon", 600)]
)
def test_throttling_is_waited_out(server, clock, retry_after, wait):
    server.fail("/", Reply(status=429, headers={"Retry-After": retry_after}), times=1)
    with client(server, cooldown=600) as asker:
        assert asker.get("/", only_ok) == b"ok"
    assert clock.now == 1e9 + wait


@pytest.mark.parametrize(
    "fault", [Reply(b"ok", 503), Reply(b"okok", cut=True), Reply(b""), Reply(b"<html>")]
)
def test_a_bad_reply_is_asked_for_again_and_never_cached(server, tmp_path, fault):
    server.fail("/", fault, times=http.ATTEMPTS + 1)
    with client(server, tmp_path) as asker:
        with pytest.raises(ServiceError, match="Test: "):
            asker.get("/", only_ok, edition="1")
        assert not list(tmp_path.iterdir())
        assert asker.get("/", only_ok, edition="1") == b"ok"


@pytest.mark.parametrize(("status", "requests"), [(403, 1), (429, 3), (500, 9)])
def test_a_service_that_refuses_or_is_down_is_left_alone(server, status, requests):
    server.fail("/", Reply(status=status))
    with client(server) as asker:
        for _ in range(10):
            with pytest.raises(ServiceError):
                asker.get("/", only_ok)
    assert len(server.requests) == requests


def test_a_reply_is_cached_until_its_edition_changes_or_it_is_damaged(server, tmp_path):
    with client(server, tmp_path) as asker:
        for edition, requests in [("1", 1), ("1", 1), ("2", 2), (None, 3), ("2", 3)]:
            asker.get("/", only_ok, edition=edition)
            assert len(server.requests) == requests
        (entry,) = tmp_path.iterdir()
        entry.write_bytes(b"o")
        assert asker.get("/", only_ok, edition="2") == b"ok"


@pytest.mark.parametrize("cache_absence", [False, True])
def test_absence_is_cached_only_where_it_is_an_answer(server, tmp_path, cache_absence):
    server.fail("/", Reply(status=404))
    with client(server, tmp_path, cache_absence=cache_absence) as asker:
        for _ in range(2):
            with pytest.raises(NotFoundError):
                asker.get("/", only_ok, edition="1")
    assert len(server.requests) == 2 - cache_absence


def test_an_oversized_reply_is_refused(server, monkeypatch):
    monkeypatch.setattr(http, "MAX_BYTES", 1)
    with client(server) as asker, pytest.raises(ServiceError, match="a reply of over"):
        asker.get("/", only_ok)


def test_keys_reach_the_service_and_nothing_else(server, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    key = "s3" + "cret"
    server.fail("/echo", Reply(f"bad key {key}".encode()))
    with client(server, tmp_path, secret_params={"k": key}, headers={"Token": key}) as asker:
        asker.get("/", only_ok, edition="1")
        with pytest.raises(ServiceError) as error:
            asker.get("/echo", only_ok, edition="1")
    assert key in server.requests[0]
    cached = [(path.name, path.read_bytes()) for path in tmp_path.iterdir()]
    seen = [caplog.text, traceback.format_exception(error.value), cached, asker.service]
    assert key not in repr(seen)
    with pytest.raises(InputError, match="plain ASCII"):
        client(server, headers={"Token": "a\nb"})
