"""One client for every OpenAI-compatible server."""

import json
import os
import random
import time
from threading import Event
from typing import Any

from ipocast.core.errors import InputError
from ipocast.llm.cache import Cache
from ipocast.llm.params import Endpoint
from ipocast.llm.prompt import MARGIN, tokens
from ipocast.llm.replies import Reply
from ipocast.sources.http import retry_seconds

FIRST_WAIT, LONGEST_WAIT = 1.0, 120.0
ADVICE = {
    "temperature": "set fixed_temperature to the one that it takes",
    "max_tokens": "check max_tokens and limit_name",
    "max_completion_tokens": "check max_tokens and limit_name",
    "response_format": "set response_format to json_object or text",
    "context": "set context to what the server holds",
}


class PassingError(InputError):
    """A fault that another try may not meet."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


def most_tokens(endpoint: Endpoint, body: dict[str, Any]) -> tuple[int, int]:
    """The most that a request should read and write."""
    return tokens(body["messages"][0]["content"]) + MARGIN, endpoint.max_tokens


class Client:
    """It retries for itself, as the library would try a billing failure again, and book nothing."""

    def __init__(self, endpoint: Endpoint, cache: Cache) -> None:
        self.endpoint, self.cache, self.stopped = endpoint, cache, Event()
        self._key = _key(endpoint.key_env)
        try:
            import openai
        except ImportError:
            raise InputError("it needs the openai package: pip install openai") from None
        # The library would send the account and headers in OPENAI_* to any server.
        foreign = endpoint.key_env != "OPENAI_API_KEY"
        hidden = {
            n: os.environ.pop(n) for n in list(os.environ) if foreign and n.startswith("OPENAI_")
        }
        try:
            self._api = openai.OpenAI(
                api_key=self._key or "none",
                base_url=str(endpoint.url),
                timeout=endpoint.timeout,
                max_retries=0,
            )
        finally:
            os.environ.update(hidden)

    def close(self) -> None:
        self._api.close()

    def ask(self, key: str, body: dict[str, Any]) -> Reply:
        """The server's reply, which is in the cache under `key` before it is returned."""
        tries = 0
        while True:
            try:
                return self._call(key, body)
            except PassingError as error:
                tries += 1
                wait = error.wait
                if wait is None:
                    wait = min(FIRST_WAIT * 2**tries * random.uniform(0.4, 0.6), LONGEST_WAIT)
                if wait > LONGEST_WAIT:
                    raise InputError(f"{error}; it asks for a wait of {wait:,.0f} s") from None
                if tries > self.endpoint.retries or self.stopped.wait(wait):
                    raise

    def _call(self, key: str, body: dict[str, Any]) -> Reply:
        import openai

        url, price = self.endpoint.url, self.endpoint.price
        worst = price.of(*most_tokens(self.endpoint, body))
        call, start = self.cache.book(key, worst), time.monotonic()
        try:
            sent = self._api.chat.completions.with_raw_response.create(
                model=body["model"], messages=body["messages"], extra_body=body
            )
        except openai.APIStatusError as error:
            # A gateway that gave up waiting cannot say whether the model finished.
            if error.status_code != 504:
                self.cache.release(call)
            text = self._masked(error.response.text)
            raise self._refusal(error.status_code, text, error.response.headers) from None
        except openai.APIConnectionError as error:
            cause = type(error.__cause__).__name__
            if cause in ("ConnectError", "ConnectTimeout"):
                self.cache.release(call)
                raise PassingError(f"cannot connect to {url}: is the server running?") from None
            raise PassingError(f"{url} gave no whole reply ({cause})") from None
        try:
            reply = Reply.of(json.loads(self._masked(sent.text)))
        except ValueError:
            raise InputError(f"{url} did not answer with a chat completion: check url") from None
        counted = reply.input_tokens > 0
        reply.dollars = price.of(reply.input_tokens, reply.output_tokens) if counted else worst
        reply.seconds = round(time.monotonic() - start, 3)
        self.cache.settle(call, reply)
        return reply

    def _masked(self, text: str) -> str:
        """A server may quote the key. One too short to be secret could match part of a forecast."""
        return text.replace(self._key, "***") if len(self._key) >= 8 else text

    def _refusal(self, status: int, text: str, headers: Any) -> InputError:
        start = f"{self.endpoint.url} answered HTTP {status}"
        if status == 401:
            # Its message is left out, since some quote part of the key.
            name = self.endpoint.key_env
            return InputError(
                f"{start}: " + (f"check the key in {name}" if name else "set key_env")
            )
        message = f"{start}: {_message(text)}"
        if "insufficient_quota" in text:
            return InputError(f"{message}; check the account's billing")
        if status in (408, 409, 429) or status >= 500:
            millis = headers.get("retry-after-ms", "")
            wait = int(millis) / 1000 if millis.isdecimal() else None
            return PassingError(message, wait or retry_seconds(headers.get("retry-after", "")))
        advice = [advice for word, advice in ADVICE.items() if word in text]
        return InputError("; ".join([message, *advice[:1]]))


def _key(name: str | None) -> str:
    key = os.environ.get(name, "").strip() if name else ""
    if name and not key:
        raise InputError(f"it needs a key in the environment variable {name}")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"the key in {name} must be one line of plain ASCII")
    return key


def _message(text: str) -> str:
    """An error's words. They may be in an object, in an array around one, or bare."""
    try:
        body = json.loads(text)
        error = (body[0] if isinstance(body, list) else body)["error"]
        text = str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError):
        pass
    words = "".join(c if c.isprintable() else " " for c in text).split()
    return " ".join(words)[:300].rstrip(".") or "no reason given"
