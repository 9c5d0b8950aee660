"""The `llm` section of `params.yaml`. It is read even when off, so it imports little."""

import re
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    HttpUrl,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from ipocast.core.params import Strict

NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,39}$"
Temperature = Annotated[float, Field(ge=0, le=2)]
# Set through `extra`, these would falsify the record of a run or escape the spending cap.
OURS = "model messages temperature seed response_format max_tokens max_completion_tokens n stream"
# These are reported to accept a temperature and ignore it, so a sweep would measure nothing.
DEAF = re.compile(r"gemini-(3\.5-flash-lite|3\.[6-9]|[4-9])")


class Price(Strict):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


class Endpoint(Strict):
    """A model on an OpenAI-compatible server."""

    url: HttpUrl
    model: str
    # The name of the environment variable that holds the key.
    key_env: str | None = Field(None, pattern=r"^[A-Z][A-Z0-9_]*$")
    temperatures: tuple[Temperature, ...] = Field(min_length=1)
    # For a model that refuses or ignores the setting: the temperature that it always uses.
    fixed_temperature: Temperature | None = Field(
        default_factory=lambda given: 1.0 if DEAF.search(given.get("model", "")) else None
    )
    price: Price
    context: PositiveInt = 32_768
    max_tokens: PositiveInt = 10_000
    limit_name: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    response_format: Literal["json_schema", "json_object", "text"] = "json_schema"
    seed: NonNegativeInt | None = None
    extra: dict[str, JsonValue] = Field(default_factory=dict)
    concurrency: int = Field(4, ge=1, le=64)
    retries: int = Field(4, ge=0, le=10)
    timeout: PositiveFloat = 600

    @property
    def applied(self) -> list[float]:
        """The temperatures that the model really runs at."""
        fixed = self.fixed_temperature
        return list(dict.fromkeys(self.temperatures)) if fixed is None else [fixed]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.url.username or self.url.password or self.url.query:
            raise ValueError("url must hold no key or query: name a variable in key_env")
        if taken := sorted(set(self.extra) & set(OURS.split())):
            raise ValueError(f"extra cannot set {', '.join(taken)}")
        return self


class LlmParams(Strict):
    run: tuple[str, ...] = ()
    budget: NonNegativeFloat = 0
    attempts: int = Field(3, ge=1, le=10)
    models: dict[Annotated[str, Field(pattern=NAME)], Endpoint] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if unknown := [name for name in self.run if name not in self.models]:
            raise ValueError(f"run names {unknown[0]}, which is not under models")
        return self
