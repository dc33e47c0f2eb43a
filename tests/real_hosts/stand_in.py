"""A scripted stand-in for a model's API, on loopback. It speaks the four protocols that the hosts use."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    tool: str
    arguments: dict = field(default_factory=dict)
    namespace: str = ""  # Codex groups some tools.


@dataclass
class Request:
    body: dict

    @property
    def text(self):
        """Everything that the model is sent, apart from the tools."""
        return "\n".join(_strings({key: value for key, value in self.body.items() if key != "tools"}))

    @property
    def tools(self):
        return json.dumps(self.body.get("tools") or "")


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)


class StandIn(ThreadingHTTPServer):
    """`answer` takes a Request and gives a Call, or text. It also serves as the proxy, and refuses all that it gets."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answer = lambda request: "Done."
        self.refused = []
        self.calls = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_CONNECT(self):
        self.server.refused.append(self.path)
        self.send(403, "text/plain", "")

    def do_GET(self):
        self.send(404, "application/json", "{}")

    do_HEAD = do_GET

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        protocol = next((speak for end, speak in _PROTOCOLS.items() if path.endswith(end)), None)
        if protocol is None:
            return self.send(404, "application/json", "{}")
        # A request with no tools is the host's own, for a title or a summary.
        reply = self.server.answer(Request(body)) if body.get("tools") else "A chat"
        self.server.calls += 1
        events = protocol(reply, f"call_{self.server.calls}")
        lines = (
            (f"event: {each['type']}\n" if "type" in each else "") + f"data: {json.dumps(each)}\n\n" for each in events
        )
        return self.send(200, "text/event-stream", "".join(lines) + "data: [DONE]\n\n" * (protocol is _chat))


def _anthropic(reply, name):
    usage = {"input_tokens": 1, "output_tokens": 1}
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": name, "name": reply.tool, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}, "tool_use"
    else:
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
    message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(reply, name):
    if isinstance(reply, Call):
        item = {"type": "function_call", "call_id": name, "name": reply.tool, "arguments": json.dumps(reply.arguments)}
        item |= {"namespace": reply.namespace} if reply.namespace else {}
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": {"id": name}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": name, "usage": usage}},
    ]


def _gemini(reply, _):
    part = (
        {"functionCall": {"name": reply.tool, "args": reply.arguments}} if isinstance(reply, Call) else {"text": reply}
    )
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def _chat(reply, name):
    if isinstance(reply, Call):
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        delta, stop = {"tool_calls": [{"index": 0, "id": name, "type": "function", "function": function}]}, "tool_calls"
    else:
        delta, stop = {"content": reply}, "stop"
    chunk = {"id": name, "object": "chat.completion.chunk", "created": 1, "model": "m"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return [
        {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": None}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage},
    ]


_PROTOCOLS = {
    "/messages": _anthropic,
    "/responses": _responses,
    ":streamGenerateContent": _gemini,
    "/chat/completions": _chat,
}
