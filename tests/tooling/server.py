"""A scripted Chat Completions server on loopback, for tests and benchmarks.

with Server(lambda seen: f"Hallo {seen.number}") as server:
    run("--model", "openai:test", "--base-url", server.url)
    assert "Hello" in server.requests[0].prompt
"""

import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass
class Seen:
    """A request as it arrived."""

    number: int
    """Its place in the order of arrival, from 0."""
    path: str
    headers: dict[str, str]
    """Names are in lower case."""
    body: Any
    at: float
    """`time.monotonic()` on arrival."""
    in_flight: int
    """Requests being served on arrival, this one included."""
    port: int
    """The sender's end of the connection."""

    @property
    def prompt(self) -> str:
        """The last message."""
        return self.body["messages"][-1]["content"]


@dataclass
class Answer:
    """What to send back. A script may return a plain string for `Answer(text)`."""

    text: str | None = None
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0.0
    """Seconds to wait first. `math.inf` hangs until the server closes."""
    finish_reason: str = "stop"
    usage: dict[str, Any] | None = None
    """By default, a token for every four characters."""
    body: Any = None
    """JSON data or bytes, in place of a completion."""
    hang_up: bool = False
    """Close the connection with no response."""


def error(status, message="Something went wrong", *, headers=None, **fields) -> Answer:
    """An error in OpenAI's shape. `fields` are such as `code` and `param`."""
    body = {"error": {"message": message, **fields}}
    return Answer(status=status, headers=headers or {}, body=body)


class Server(ThreadingHTTPServer):
    """Serves while its `with` block runs. `script` runs in a thread per connection."""

    request_queue_size = 512

    def __init__(self, script: Callable[[Seen], str | Answer] = lambda seen: "Hallo."):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.requests: list[Seen] = []
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1"
        self.closing = threading.Event()
        self.lock = threading.Lock()
        self.in_flight = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(body) if body.startswith(b"{") else body
        headers = {name.lower(): value for name, value in self.headers.items()}
        with server.lock:
            server.in_flight += 1
            number, port = len(server.requests), self.client_address[1]
            seen = Seen(number, self.path, headers, body, time.monotonic(), server.in_flight, port)
            server.requests.append(seen)
        try:
            answer = server.script(seen)
            answer = Answer(answer) if isinstance(answer, str) else answer
            closed = server.closing.wait(min(answer.delay, 3600))
        finally:
            with server.lock:
                server.in_flight -= 1
        if closed or answer.hang_up:
            self.close_connection = True
        else:
            self._send(answer, completion(seen, answer) if answer.body is None else answer.body)

    do_GET = do_POST

    def _send(self, answer, body):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(answer.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(data)}
        for name, value in (headers | answer.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def handle(self):
        with suppress(ConnectionError):  # Tests kill clients and let them time out.
            super().handle()

    def finish(self):
        with suppress(ConnectionError):
            super().finish()

    def log_message(self, *arguments):
        pass


def completion(seen, answer):
    counted = {
        "prompt_tokens": sum(len(m["content"]) for m in seen.body["messages"]) // 4 + 1,
        "completion_tokens": len(answer.text or "") // 4 + 1,
    }
    message = {"role": "assistant", "content": answer.text}
    return {
        "object": "chat.completion",
        "model": seen.body.get("model"),
        "choices": [{"index": 0, "message": message, "finish_reason": answer.finish_reason}],
        "usage": counted if answer.usage is None else answer.usage,
    }
