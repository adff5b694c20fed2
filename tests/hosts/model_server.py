"""A scripted model on loopback, which speaks the wire formats of Anthropic, OpenAI and Google."""

import json
import threading
import uuid
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PARENT, SUBAGENT = "(asked of the main agent)", "(asked of the subagent)"
SUMMARY = "<state_snapshot>The work goes on.</state_snapshot>"


@dataclass
class Say:
    text: str = "Done."
    tokens: int = 100  # how full the context is said to be


@dataclass
class Call:
    name: str
    input: dict | str
    namespace: str | None = None
    tokens: int = 100


class ModelServer(ThreadingHTTPServer):
    """Answers each request of an agent with the next step of its script, and keeps the request.

    A request that offers no tools is a side job, such as a title or a summary.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.play()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def play(self, steps=(), subagent=()):
        self._scripts = {PARENT: deque(steps), SUBAGENT: deque(subagent)}
        self.requests = {PARENT: [], SUBAGENT: []}

    def step_for(self, body):
        if not (json.loads(body).get("tools") or "additional_tools" in body):
            return Say(SUMMARY)
        agent = SUBAGENT if SUBAGENT in body and PARENT not in body else PARENT
        self.requests[agent].append(body)
        step = self._scripts[agent].popleft() if self._scripts[agent] else Say()
        return step() if callable(step) else step


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        path = self.path.partition("?")[0]
        if path.endswith("/messages"):
            self._stream(_anthropic(self.server.step_for(body)))
        elif path.endswith("/responses"):
            self._stream(_openai(self.server.step_for(body)))
        elif path.endswith(":streamGenerateContent"):
            self._stream([_google(self.server.step_for(body))])
        elif path.endswith(":generateContent"):
            self._send("application/json", json.dumps(_google(Say(SUMMARY))))
        else:
            self._send("application/json", '{"input_tokens": 100, "totalTokens": 100}')

    def _stream(self, events):
        named = (f"event: {event['type']}\n" if "type" in event else "" for event in events)
        lines = (f"data: {json.dumps(event)}\n\n" for event in events)
        self._send("text/event-stream", "".join(map(str.__add__, named, lines)))

    def _send(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _anthropic(step):
    if isinstance(step, Say):
        block, reason = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": step.text}
    else:
        block = {"type": "tool_use", "id": _id("toolu"), "name": step.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.input)}
        reason = "tool_use"
    usage = {"input_tokens": step.tokens, "output_tokens": 1}
    message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": "mock"}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(step):
    if isinstance(step, Say):
        content = [{"type": "output_text", "text": step.text}]
        item = {"type": "message", "id": _id("msg"), "role": "assistant", "content": content}
    else:
        item = {"call_id": _id("call"), "name": step.name, "namespace": step.namespace}
        if isinstance(step.input, str):
            item |= {"type": "custom_tool_call", "input": step.input}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step.input)}
    usage = {"input_tokens": step.tokens, "output_tokens": 1, "total_tokens": step.tokens + 1}
    response = {"id": _id("resp")}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def _google(step):
    if isinstance(step, Say):
        part = {"text": step.text}
    else:
        part = {"functionCall": {"name": step.name, "args": step.input}}
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": step.tokens, "totalTokenCount": step.tokens + 1},
    }


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"
