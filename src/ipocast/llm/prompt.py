"""The prompt, and fitting it to a model's context."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ipocast.core.errors import InputError
from ipocast.llm.params import Endpoint
from ipocast.llm.records import Step

# The only braces are the two placeholders, so ChainForge takes it as it is.
TEMPLATE = """\
Forecast the first month of a newly listed stock from its first five trading days.
Use only the records below. Use no tools and no outside knowledge, and do not try to work out \
which company a record describes.

Prices are returns on the offer price, as fractions: 0.25 is 25% above it. Days are trading days, \
counted from 1. The month includes the five days seen. Its peak is its highest high, and its \
trough is its lowest low. Its type is the first of these that holds:
4: the peak is at or below the offer price.
1: the peak comes before the trough, or on the same day.
2: the trough is at or above the offer price.
3: any other path.

Other listings, with their outcomes:
{references}

The listing to forecast:
{target}

Reply with one JSON object and nothing else, without a code fence. It has three keys, which must \
agree with each other: "pred_type" (1, 2, 3 or 4), "pred_peak_pct" (the peak, as a fraction) and \
"pred_peak_day" (the day of the peak, a whole number within the listing's month)."""
AGAIN = "\n\nAn earlier reply was not valid: {fault}."
# Room for a server's chat template, and for the line that a second attempt adds.
MARGIN = 64
# Tokenizers differ, and some give each digit and sign a token, so this leans high.
TOKEN = re.compile(r" ?[A-Za-z]{1,8}|.", re.DOTALL)


@dataclass(frozen=True)
class Question:
    target: str
    window_days: int
    prompt: str
    references: int


def tokens(text: str) -> int:
    return TOKEN.subn("", text)[1]


def questions(holdout: list[Step], endpoint: Endpoint) -> list[Question]:
    """A prompt for each target, with as many of its nearest references as the context holds."""
    made = []
    for step in holdout:
        lines = step.references["line"].to_numpy()
        sizes = np.array([tokens(line) + 1 for line in lines])
        for target in step.targets.itertuples():
            fixed = tokens(TEMPLATE + target.line) + MARGIN + endpoint.max_tokens
            order = step.nearest(target.Index)
            sent = np.sort(order[fixed + sizes[order].cumsum() <= endpoint.context])
            if not len(sent):
                raise InputError(
                    f"a context of {endpoint.context:,} tokens holds no reference: raise context "
                    f"to {fixed + sizes.max():,} or more, or lower max_tokens"
                )
            prompt = TEMPLATE.format(references="\n".join(lines[sent]), target=target.line)
            made.append(Question(target.id, target.window_days, prompt, len(sent)))
    return made


def request(
    endpoint: Endpoint, question: Question, temperature: float, attempt: int = 0, fault: str = ""
) -> dict[str, Any]:
    """The body of a chat completion. It holds nothing that the settings do not ask for."""
    prompt = question.prompt + (AGAIN.format(fault=fault) if fault else "")
    body: dict[str, Any] = {
        "model": endpoint.model,
        "messages": [{"role": "user", "content": prompt}],
        endpoint.limit_name: endpoint.max_tokens,
    }
    if endpoint.fixed_temperature is None:
        body["temperature"] = temperature
    if endpoint.seed is not None:
        body["seed"] = endpoint.seed + attempt
    if endpoint.response_format != "text":
        body["response_format"] = {"type": endpoint.response_format}
    if endpoint.response_format == "json_schema":
        body["response_format"]["json_schema"] = _schema(question.window_days)
    return body | endpoint.extra


def _schema(window_days: int) -> dict[str, Any]:
    properties = {
        "pred_type": {"type": "integer", "minimum": 1, "maximum": 4},
        "pred_peak_pct": {"type": "number"},
        "pred_peak_day": {"type": "integer", "minimum": 1, "maximum": window_days},
    }
    schema = {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
    return {"name": "peak_forecast", "strict": True, "schema": schema}
