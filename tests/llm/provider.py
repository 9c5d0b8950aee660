"""A chat server on loopback, with the providers' documented quirks."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import yaml

from ipocast.core.catalog import PACKAGE
from ipocast.llm.params import Endpoint

PRESET = yaml.safe_load((PACKAGE / "llm" / "preset.yaml").read_text())["llm"]
KEY = "sk-test-0123456789abcdef"
USAGE = {"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1050}


def answer(kind=1, peak=0.1, day=1):
    return json.dumps({"pred_type": kind, "pred_peak_pct": peak, "pred_peak_day": day})


def completion(text, finish="stop", usage=USAGE, **message):
    choice = {"message": {"content": text, **message}, "finish_reason": finish}
    return {"model": "served", "choices": [choice], "usage": usage}


def error(status, message, headers=None, **fields):
    return status, {"error": {"message": message, **fields}}, headers or {}


def prompt_of(body):
    return body["messages"][0]["content"]


def week_one(body):
    """Answer with the target's highest high so far, read from the prompt."""
    peak, day = re.findall(r"Max (\S+) on day (\d)", prompt_of(body))[-1]
    return completion(answer(1, float(peak), int(day)))


def openai_reasoning(body):
    if body.get("temperature", 1) != 1:
        message = "Unsupported value: 'temperature' takes only the default (1) with this model."
        return error(400, message, param="temperature", code="unsupported_value")
    for name in ("max_tokens", "n"):
        if name in body:
            return error(400, f"Unsupported parameter: '{name}'.", param=name)
    wrapper = body["response_format"]["json_schema"]
    schema = wrapper["schema"]
    strict = schema["required"] == list(schema["properties"]) and wrapper["strict"]
    if not strict or schema["additionalProperties"] is not False:
        return error(400, "Invalid schema for response_format.")
    return week_one(body)


def xai(body):
    if {"stop", "frequency_penalty"} & set(body) or "max_tokens" not in body:
        return 400, {"error": "Argument not supported on this model"}, {}
    return week_one(body)


class Provider(ThreadingHTTPServer):
    """It plays its `script` of replies, then answers by `behave`. None hangs up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.behave = [], week_one
        self.bodies, self.headers = [], []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def settings(self, name="local", **changes):
        """A ready entry, pointed at this server and never at its own."""
        return PRESET["models"][name] | {"url": self.url} | changes

    def endpoint(self, name="local", **changes):
        return Endpoint(**self.settings(name, **changes))

    def stop(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.bodies.append(body)
        server.headers.append(self.headers)
        reply = server.script.pop(0) if server.script else server.behave(body)
        if self.path != "/v1/chat/completions":
            reply = error(404, "no such route")
        if reply is None:
            return
        status, content, headers = reply if isinstance(reply, tuple) else (200, reply, {})
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(data)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
