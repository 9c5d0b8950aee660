"""Replies, and whether they are valid. None is ever repaired."""

import json
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ipocast.core.params import Strict


class Answer(Strict):
    model_config = ConfigDict(strict=True)

    pred_type: int = Field(ge=1, le=4)
    # The upper bound only keeps sums of errors finite.
    pred_peak_pct: float = Field(gt=-1, lt=1e6)
    pred_peak_day: int = Field(ge=1)


class Reply(BaseModel):
    """What a server sent back. The cache keeps these, so a new field needs a default."""

    text: str = ""
    # Why there is no whole text, such as a refusal.
    problem: str = ""
    # The model that the server says it used.
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0
    seconds: float = 0

    @classmethod
    def of(cls, completion: Any) -> Self:
        """Read a chat completion. Anything else raises ValueError."""
        try:
            # A blocked prompt can come back with no choice, or a choice with no message.
            choice = (completion["choices"] or [{}])[0]
            message, usage = choice.get("message") or {}, completion.get("usage") or {}
            problem = "the model refused" if message.get("refusal") else ""
            if choice.get("finish_reason") in ("length", "content_filter"):
                problem = f"it was cut short ({choice['finish_reason']})"
            read = usage.get("prompt_tokens") or 0
            # Some providers count hidden reasoning in the total alone, and bill it as output.
            total = usage.get("total_tokens") or 0
            return cls(
                text=message.get("content") or message.get("refusal") or "",
                problem=problem,
                model=completion.get("model") or "",
                input_tokens=read,
                output_tokens=max(usage.get("completion_tokens") or 0, total - read),
            )
        except (AttributeError, LookupError, TypeError) as error:
            raise ValueError("not a chat completion") from error


class Attempt(BaseModel):
    """A reply, with either its answer or its fault. An imported one has no prompt."""

    prompt: str | None
    reply: Reply
    answer: Answer | None = None
    fault: str = ""


class Run(BaseModel):
    """One row of the leaderboard: a model at one temperature, or a file of replies."""

    name: str
    # What MLflow records of it. `temperature` is the one that was applied, where that is known.
    settings: Mapping[str, Any]
    # Each target's attempts, by id. The last one counts.
    attempts: dict[str, list[Attempt]]

    @property
    def failures(self) -> int:
        return sum(tried[-1].answer is None for tried in self.attempts.values())

    @property
    def totals(self) -> dict[str, float]:
        replies = [attempt.reply for tried in self.attempts.values() for attempt in tried]
        used = ("input_tokens", "output_tokens", "dollars")
        counts = {"failures": self.failures, "retries": len(replies) - len(self.attempts)}
        return counts | {name: sum(getattr(reply, name) for reply in replies) for name in used}


def judged(prompt: str | None, reply: Reply, window_days: int) -> Attempt:
    """Only form is checked. A forecast that week one rules out is valid, and scores badly."""
    try:
        return Attempt(prompt=prompt, reply=reply, answer=_answer(reply, window_days))
    except ValueError as error:
        return Attempt(prompt=prompt, reply=reply, fault=str(error))


def _answer(reply: Reply, window_days: int) -> Answer:
    if reply.problem:
        raise ValueError(reply.problem)
    try:
        answer = Answer.model_validate_json(reply.text)
    except ValidationError as error:
        key = next(iter(error.errors()[0]["loc"]), None)
        # The fault goes into the next prompt, so it never quotes the reply.
        raise ValueError(
            f"{key} is missing, of the wrong kind or out of range"
            if key in Answer.model_fields
            else "it is not one JSON object with the three keys"
        ) from None
    if len(json.loads(reply.text, object_pairs_hook=list)) > len(Answer.model_fields):
        raise ValueError("it gives a key twice")
    if answer.pred_peak_day > window_days:
        raise ValueError(f"pred_peak_day is after the month's last day, {window_days}")
    return answer
