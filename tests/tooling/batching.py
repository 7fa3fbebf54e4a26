"""A scripted provider with OpenAI's and Anthropic's batch routes, which keeps a bill."""

import json
from dataclasses import replace
from datetime import UTC, datetime

from tests.tooling.chat import ChatServer, answer
from tests.tooling.server import Answer, completion, error

PRICE = (2, 8)
"""Dollars for a million tokens, in and out. A batch costs half."""


def as_chat(body):
    """A body of the Messages API, with plain messages."""
    turns = [{"role": "system", "content": body["system"]}] if "system" in body else []
    plain = [
        turn | {"content": turn["content"][0]["text"]}
        if isinstance(turn["content"], list)
        else turn
        for turn in turns + body["messages"]
    ]
    return body | {"messages": plain}


class BatchServer(ChatServer):
    """`outcome(batch number, place)` may give `expired` or `errored` in place of a reply."""

    def __init__(self):
        super().__init__(self._route)
        self.bill, self.answered, self.batches, self._files = 0.0, [], {}, {}
        self.outcome = lambda number, at: None
        self.state, self.loses_the_id = "ended", False
        self.queue_limit, self.refuses = None, None
        """The most calls that may be queued at a time, and a field that the model refuses."""

    def _reply(self, seen, body, share):
        seen = replace(seen, body=as_chat(body))
        whole = completion(seen, Answer(text := answer(seen)))
        used = [whole["usage"][name] for name in ("prompt_tokens", "completion_tokens")]
        self.bill += share * (used[0] * PRICE[0] + used[1] * PRICE[1]) / 1e6
        self.answered.append(seen.prompt)
        if "messages" not in seen.path:
            return whole
        usage = {"input_tokens": used[0], "output_tokens": used[1]}
        return {
            "content": [{"type": "text", "text": text}],
            "stop_reason": "end_turn",
            "usage": usage,
        }

    def _route(self, seen):
        path = seen.path.partition("?")[0].removeprefix("/v1")
        claude, (*_, before, last) = path.startswith("/messages"), path.split("/")
        if path in ("/messages", "/chat/completions"):
            if self.refuses in seen.body:
                return error(400, f"This model does not support {self.refuses}")
            return Answer(body=self._reply(seen, seen.body, 1))
        if path == "/files":
            assert b'name="purpose"' in seen.body
            id = f"file{len(self._files)}"
            self._files[id] = [json.loads(x) for x in seen.body.splitlines() if x.startswith(b"{")]
            return Answer(body={"id": id})
        if last == "batches" and seen.body:
            made = self._create(seen, claude)
            lost, self.loses_the_id = self.loses_the_id, False
            return Answer(hang_up=True) if lost else Answer(body=made)
        if last == "batches":
            return Answer(body={"data": [self._shown(id) for id in self.batches]})
        if last in ("results", "content"):
            self.batches[before]["read"] = True
            return Answer(
                body="\n".join(map(json.dumps, self.batches[before]["lines"][::-1])).encode()
            )
        return Answer(body=self._shown(last)) if last in self.batches else error(404)

    def _create(self, seen, claude):
        asked = seen.body["requests"] if claude else self._files[seen.body["input_file_id"]]
        id, lines = f"batch{len(self.batches)}", []
        assert len({each["custom_id"] for each in asked}) == len(asked)
        queued = sum(len(each["lines"]) for each in self.batches.values() if not each.get("read"))
        too_many = self.queue_limit is not None and queued + len(asked) > self.queue_limit
        for at, each in enumerate([] if too_many else asked):
            assert self.refuses not in each["params" if claude else "body"]
            outcome = self.outcome(len(self.batches), at)
            fault = {"type": "error", "error": {"type": "api_error", "message": "Oops"}}
            body = (
                fault if outcome else self._reply(seen, each["params" if claude else "body"], 0.5)
            )
            if claude:
                result = {"type": outcome or "succeeded", "error" if outcome else "message": body}
                lines.append({"custom_id": each["custom_id"], "result": result})
            else:
                response = {"status_code": 500 if outcome else 200, "body": body}
                lines.append(
                    {
                        "custom_id": each["custom_id"],
                        "response": None if outcome == "expired" else response,
                    }
                )
        made = datetime.now(UTC).isoformat()
        self.batches[id] = {
            "lines": lines,
            "too_many": too_many,
            "metadata": seen.body.get("metadata"),
            "created_at": made,
        }
        return self._shown(id)

    def _shown(self, id):
        batch, over = self.batches[id], self.state != "in_progress"
        if batch["too_many"]:
            why = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached"}
            return {"id": id, "status": "failed", "errors": {"data": [why]}}
        return {
            "id": id,
            "status": {"ended": "completed"}.get(self.state, self.state),
            "processing_status": "ended" if over else "in_progress",
            "cancel_initiated_at": batch["created_at"] if self.state == "cancelled" else None,
            "output_file_id": id if over else None,
            "request_counts": {"processing": len(batch["lines"])},
            **{name: batch[name] for name in ("metadata", "created_at")},
        }
