"""Asking one model about every target, at each of its temperatures."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from filelock import FileLock

from ipocast.core.console import progress, say
from ipocast.core.errors import InputError
from ipocast.core.files import digest
from ipocast.llm.cache import Cache
from ipocast.llm.client import Client, most_tokens
from ipocast.llm.params import Endpoint
from ipocast.llm.prompt import Question, questions, request
from ipocast.llm.records import Step
from ipocast.llm.replies import Attempt, Reply, Run, judged

# Settings that say how a server is reached and paid, and not what it is asked.
PLUMBING = {"key_env", "price", "concurrency", "retries", "timeout", "temperatures"}


@dataclass(frozen=True)
class Job:
    endpoint: Endpoint
    question: Question
    temperature: float
    limit: int

    def attempts(
        self, cache: Cache, missing: Callable[[str, dict[str, Any]], Reply | None]
    ) -> list[Attempt]:
        """Replies until one is valid: from the cache, or else from `missing` while it has any."""
        tried: list[Attempt] = []
        while len(tried) < self.limit and not (tried and tried[-1].answer):
            fault = tried[-1].fault if tried else ""
            body = request(self.endpoint, self.question, self.temperature, len(tried), fault)
            key = digest(str(self.endpoint.url), body, len(tried))
            if not (reply := cache.get(key) or missing(key, body)):
                break
            tried.append(judged(body["messages"][0]["content"], reply, self.question.window_days))
        return tried


def ask(name: str, endpoint: Endpoint, holdout: list[Step], cache: Cache, limit: int) -> list[Run]:
    """A run for each temperature that the model really applies."""
    asked = questions(holdout, endpoint)
    # A target's temperatures go together, so that a server can reuse the prompt that it just read.
    jobs = [Job(endpoint, q, temperature, limit) for q in asked for temperature in endpoint.applied]
    if endpoint.fixed_temperature is not None:
        say(f"llm: {name} runs once, as its temperature is always {endpoint.fixed_temperature:g}")
    # Two experiments at once must not both pay for one reply.
    with FileLock(f"{cache.path}.lock"):
        _fill(name, endpoint, jobs, cache)
    settings = endpoint.model_dump(mode="json", exclude=PLUMBING) | {
        "attempts": limit,
        "fewest_references": min(question.references for question in asked),
        "most_references": max(question.references for question in asked),
    }
    return [
        Run(
            name=f"llm:{name}@{temperature:g}",
            settings=settings | {"temperature": temperature},
            attempts={
                job.question.target: job.attempts(cache, lambda *_: None)
                for job in jobs
                if job.temperature == temperature
            },
        )
        for temperature in endpoint.applied
    ]


def estimate(name: str, endpoint: Endpoint, bodies: list[dict[str, Any]]) -> float:
    """Say what these requests could use, and return the most that they should cost."""
    read, written = map(sum, zip(*(most_tokens(endpoint, body) for body in bodies), strict=True))
    dollars = endpoint.price.of(read, written)
    say(
        f"llm: {name} has {len(bodies):,} requests to send: about {read:,} tokens in and at most "
        f"{written:,} out, or up to ${dollars:,.2f} before any retry"
    )
    return dollars


def _fill(name: str, endpoint: Endpoint, jobs: list[Job], cache: Cache) -> None:
    """Get every reply that the cache lacks. With none to get, no key or server is needed."""
    lacking: list[dict[str, Any]] = []
    for job in jobs:
        job.attempts(cache, lambda _, body: lacking.append(body))
    if not lacking:
        return
    dollars = estimate(name, endpoint, lacking)
    with closing(Client(endpoint, cache)) as client:
        cache.afford(dollars)
        _send(name, jobs, client)
    if dollars:
        say(f"llm: ${cache.spent():,.2f} of the budget of ${cache.budget:,.2f} is spent")


def _send(name: str, jobs: list[Job], client: Client) -> None:
    """After a fault nothing more is sent, and the calls under way are still saved."""
    faults: list[InputError] = []

    def reply(key: str, body: dict[str, Any]) -> Reply | None:
        return None if client.stopped.is_set() else client.ask(key, body)

    def work(job: Job) -> None:
        try:
            job.attempts(client.cache, reply)
        except InputError as error:
            faults.append(error)
            client.stopped.set()

    with (
        progress(f"llm: {name}", len(jobs)) as advance,
        ThreadPoolExecutor(client.endpoint.concurrency) as pool,
    ):
        try:
            for _ in pool.map(work, jobs):
                if faults:
                    raise faults[0]
                advance()
        finally:
            client.stopped.set()
