"""Asking a loopback server that has each provider's quirks."""

import os
import sqlite3
import sys
import threading
from contextlib import closing
from dataclasses import replace

import pytest

from ipocast.core.errors import InputError
from ipocast.core.params import validate
from ipocast.llm import client
from ipocast.llm.asking import ask
from ipocast.llm.params import LlmParams
from tests.llm.provider import (
    KEY,
    PRESET,
    answer,
    completion,
    error,
    openai_reasoning,
    prompt_of,
    week_one,
    xai,
)

# Under these, a reply with the usual usage costs $0.15, and the worst case is about $0.20.
PAID = {"price": {"input": 100, "output": 1000}, "temperatures": [0.2]}


@pytest.fixture
def run(provider, pair, cache):
    def run(name="local", cache=cache, **changes):
        return ask(name, provider.endpoint(name, **changes), pair, cache, 3)

    return run


def temperatures(runs):
    return {run.name: run.settings["temperature"] for run in runs}


def test_a_reasoning_model_runs_once_at_the_temperature_that_it_applies(provider, run):
    provider.behave = openai_reasoning
    assert temperatures(run("gpt")) == {"llm:gpt@1": 1}
    assert len(provider.bodies) == 2
    assert provider.bodies[0]["max_completion_tokens"] == 10_000
    assert provider.bodies[0]["reasoning_effort"] == "high"
    assert provider.headers[0]["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"fixed_temperature": None}, "set fixed_temperature"),
        ({"limit_name": "max_tokens"}, "limit_name"),
    ],
)
def test_a_refused_parameter_is_named_and_never_dropped(provider, run, cache, changes, advice):
    provider.behave = openai_reasoning
    with pytest.raises(InputError, match=f"HTTP 400: Unsupported.*{advice}"):
        run("gpt", concurrency=1, **changes)
    assert (len(provider.bodies), cache.spent()) == (1, 0)


def test_grok_is_swept_at_the_papers_temperatures(provider, run):
    provider.behave = xai
    assert list(temperatures(run("grok")).values()) == [0.4, 1, 1.6]
    assert sorted(body["temperature"] for body in provider.bodies) == [0.4, 0.4, 1, 1, 1.6, 1.6]
    with pytest.raises(InputError, match="HTTP 400: Argument not supported"):
        run("grok", extra={"stop": "}"})


def test_a_local_server_gets_its_own_settings_and_nobodys_key(provider, run, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway-Key: {KEY}")
    run()
    body = provider.bodies[0]
    # Ollama reads max_tokens alone, and llama.cpp's cut-offs come before its temperature.
    assert set(body) == {
        *("model", "messages", "max_tokens", "temperature", "seed", "response_format"),
        *("top_k", "top_p", "min_p"),
    }
    assert (body["top_k"], body["top_p"], body["min_p"]) == (0, 1, 0)
    assert KEY not in str(provider.headers[0])
    assert os.environ["OPENAI_API_KEY"] == KEY


def test_geminis_errors_are_read_from_their_array(provider, run):
    busy = {"error": {"code": 429, "message": "Quota exceeded.", "status": "RESOURCE_EXHAUSTED"}}
    provider.script = [(429, [busy], {})] * 2
    assert [r.failures for r in run("gemini", concurrency=1)] == [0, 0, 0]
    provider.behave = lambda _: (429, [busy], {})
    with pytest.raises(InputError, match=r"HTTP 429: Quota exceeded$"):
        run("gemini", model="another")


@pytest.mark.parametrize(
    "fault", [error(503, "queue is full"), error(408, "slow"), (502, "<html>", {}), None]
)
def test_a_passing_fault_is_retried_a_bounded_number_of_times(provider, run, fault):
    provider.script = [fault] * 2
    assert run(retries=2)[0].totals["retries"] == 0
    provider.bodies, provider.script = [], [fault] * 3
    with pytest.raises(InputError, match=r"HTTP|no whole reply"):
        run(retries=2, seed=7)
    assert len(provider.bodies) == 3


def test_a_stated_wait_is_kept(provider, run, monkeypatch):
    waits = []

    class Clock(threading.Event):
        def wait(self, timeout=None):
            waits.append(timeout)

    monkeypatch.setattr(client, "Event", Clock)
    provider.script = [
        error(429, "slow down", headers)
        for headers in ({"Retry-After": 7}, {"retry-after-ms": 250})
    ]
    run()
    assert waits == [7, 0.25]
    provider.script = [error(429, "slow down", {"Retry-After": 3600})]
    with pytest.raises(InputError, match="a wait of 3,600 s"):
        run(seed=7)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (error(429, "No credit.", code="insufficient_quota"), "check the account's billing"),
        (error(400, "request exceeds the available context size"), "set context to"),
        (error(401, f"Incorrect key {KEY[:12]}***"), "HTTP 401: check the key in XAI_API_KEY$"),
        (error(400, f"The key {KEY} is not valid."), r"The key \*\*\* is not valid$"),
        ((200, "<html>Welcome</html>", {}), "did not answer with a chat completion"),
    ],
)
def test_a_lasting_fault_stops_the_run_at_once(provider, run, fault, message):
    provider.script = [fault]
    with pytest.raises(InputError, match=message):
        run("grok", concurrency=1)
    assert len(provider.bodies) == 1


def test_a_dead_server_is_named_and_costs_nothing(provider, run, cache):
    provider.stop()
    with pytest.raises(InputError, match=f"cannot connect to {provider.url}"):
        run(**PAID)
    assert cache.spent() == 0


@pytest.mark.parametrize(("key", "message"), [("", "needs a key in"), ("a\nb", "plain ASCII")])
def test_a_missing_key_is_named(provider, run, monkeypatch, key, message):
    monkeypatch.setenv("XAI_API_KEY", key)
    with pytest.raises(InputError, match=message):
        run("grok")
    assert not provider.bodies


def test_a_missing_package_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(InputError, match="pip install openai"):
        run()


def test_an_invalid_reply_is_retried_then_counted_as_a_failure(provider, run):
    # A server that ignores the schema, one that ran out of tokens while reasoning, and a refusal.
    bad = [completion("I think 10%."), completion(None, "length"), completion(None, refusal="No.")]
    provider.script = [*bad, bad[0], completion(answer(day=3))]
    [made] = run(temperatures=[0])
    failed, mended = made.attempts.values()
    assert [attempt.fault for attempt in failed] == [
        "it is not one JSON object with the three keys",
        "it was cut short (length)",
        "the model refused",
    ]
    assert mended[-1].answer.pred_peak_day == 3
    assert (made.failures, made.totals["retries"]) == (1, 3)
    assert [body["seed"] for body in provider.bodies] == [0, 1, 2, 0, 1]
    assert prompt_of(provider.bodies[2]).endswith("not valid: it was cut short (length).")
    assert run(temperatures=[0]) == [made]
    assert len(provider.bodies) == 5


def test_a_resumed_run_pays_for_nothing_twice(provider, run, cache, monkeypatch):
    provider.script = [completion(answer()), error(400, "no")]
    with pytest.raises(InputError):
        run(**PAID, key_env="XAI_API_KEY")
    first = run(**PAID, key_env="XAI_API_KEY")
    assert (len(provider.bodies), cache.spent()) == (3, pytest.approx(0.3))
    provider.stop()
    monkeypatch.delenv("XAI_API_KEY")
    assert run(**PAID, key_env="XAI_API_KEY", cache=replace(cache, budget=0), timeout=5) == first


def test_the_estimate_comes_first_and_nothing_over_budget_is_sent(provider, run, cache, capsys):
    with pytest.raises(InputError, match=r"\$0.00 of the budget of \$0.30 is spent"):
        run(**PAID, cache=replace(cache, budget=0.3))
    assert "2 requests to send" in capsys.readouterr().err
    assert not provider.bodies


def test_the_budget_holds_over_retries_and_over_runs(provider, run, cache):
    provider.behave = lambda _: completion("nonsense")
    for _ in range(2):
        with pytest.raises(InputError, match=r"raise llm\.budget"):
            run(**PAID, cache=replace(cache, budget=0.6))
    assert (len(provider.bodies), cache.spent()) == (3, pytest.approx(0.45))


def test_a_call_is_booked_before_it_is_sent_and_stays_so_if_its_cost_is_unknown(
    provider, run, cache
):
    booked = []
    provider.behave = lambda _: booked.append(cache.spent())
    with pytest.raises(InputError, match="no whole reply"):
        run(**PAID, retries=0)
    assert booked == [cache.spent()]
    assert cache.spent() > 0.15
    provider.behave = lambda _: completion(answer(), usage=None)
    assert run(**PAID)[0].totals["dollars"] > 2 * 0.15


def test_hidden_reasoning_is_paid_for(provider, run, cache):
    usage = {"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1500}
    provider.behave = lambda _: completion(answer(), usage=usage)
    run(**PAID)
    assert cache.spent() == pytest.approx(2 * (0.1 + 0.5))


def test_concurrency_is_used_and_bounded(provider, run):
    together, room, crowded = threading.Barrier(3, timeout=60), threading.Semaphore(3), []

    def behave(body):
        crowded.append(not room.acquire(blocking=False))
        together.wait()
        room.release()
        return week_one(body)

    provider.behave = behave
    run(concurrency=3, retries=0)
    assert crowded == [False] * 6


def test_a_key_that_a_server_echoes_is_not_kept(provider, run, cache):
    provider.behave = lambda _: completion(f"Your key is {KEY}")
    assert KEY not in run("grok")[0].model_dump_json()
    assert b"Your key is ***" in cache.path.read_bytes()
    assert KEY.encode() not in cache.path.read_bytes()


def test_a_damaged_or_newer_cache_is_refused_and_left_alone(run, cache):
    with closing(sqlite3.connect(cache.path)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="upgrade ipocast"):
        run()
    cache.path.write_text("not a database, by some way")
    with pytest.raises(InputError, match=r"llm\.db: file is not a database"):
        run()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"extra": {"temperature": 2, "n": 9}}, "extra cannot set n, temperature"),
        ({"url": f"http://127.0.0.1/v1?key={KEY}"}, "url must hold no key"),
        ({"key_env": KEY}, "key_env: String should match"),
        ({"api_key": KEY}, "api_key: unknown key"),
        ({"temperatures": [2.5]}, "temperatures.0"),
    ],
)
def test_bad_settings_are_named_without_quoting_a_key(changes, message):
    section = {"models": {"gemini": PRESET["models"]["gemini"] | changes}}
    with pytest.raises(InputError, match=message) as raised:
        validate(LlmParams, section, "params.yaml")
    assert KEY not in str(raised.value)


@pytest.mark.parametrize(
    ("changes", "applied"),
    [
        ({}, [0.2, 0.5, 0.8]),
        ({"model": "gemini-3.6-flash"}, [1]),
        ({"model": "gemini-3.5-flash-lite"}, [1]),
        ({"model": "gemini-3.6-flash", "fixed_temperature": None}, [0.2, 0.5, 0.8]),
    ],
)
def test_a_model_that_ignores_temperature_is_not_swept(changes, applied):
    params = LlmParams(models={"gemini": PRESET["models"]["gemini"] | changes})
    assert params.models["gemini"].applied == applied
