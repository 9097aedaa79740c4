"""A scripted model behind an OpenAI-style endpoint on loopback."""

import json
import queue
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def tool(name, /, said=None, **arguments):
    """A step that calls a tool, with some interim text if `said` is given."""
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {
        "content": said,
        "tool_calls": [{"id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}],
    }


class Gate:
    """A step that keeps the turn running until the test opens it, and then takes the step `then`."""

    def __init__(self, then):
        self.then = then
        self.reached = threading.Event()
        self.opened = threading.Event()


class Model:
    """Answers each request with the next step: a text, a tool(), a Gate, or an HTTP status to fail with."""

    def __init__(self):
        self.requests = []
        self.unscripted = []
        self._steps = queue.SimpleQueue()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def will(self, *steps):
        for step in steps:
            self._steps.put(step)

    def heard(self, role):
        """The text of each message of that role in the latest request."""
        return [str(message["content"]) for message in self.requests[-1]["messages"] if message["role"] == role]

    def next_step(self, request):
        self.requests.append(request)
        try:
            step = self._steps.get_nowait()
        except queue.Empty:
            self.unscripted.append(request["messages"][-1])
            return "unscripted"
        if isinstance(step, Gate):
            step.reached.set()
            step.opened.wait()
            return step.then
        return step

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/v1/chat/completions":
            return self.send_error(404)
        step = self.server.model.next_step(request)
        if isinstance(step, int):
            return self._answer(step, "application/json", json.dumps({"error": {"message": "scripted failure"}}))
        delta = {"role": "assistant", **({"content": step} if isinstance(step, str) else step)}
        for index, call in enumerate(delta.get("tool_calls", ())):
            call["index"] = index
        finish = "tool_calls" if "tool_calls" in delta else "stop"
        if not request.get("stream"):  # Cron asks for its answer whole.
            whole = {"id": "1", "model": "scripted", "choices": [{"message": delta, "finish_reason": finish}]}
            return self._answer(200, "application/json", json.dumps(whole))
        choices = [{"index": 0, "delta": delta}, {"index": 0, "delta": {}, "finish_reason": finish}]
        chunks = [json.dumps({"id": "1", "model": "scripted", "choices": [choice]}) for choice in choices]
        return self._answer(200, "text/event-stream", "".join(f"data: {data}\n\n" for data in [*chunks, "[DONE]"]))

    def _answer(self, status, content_type, body):
        try:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write(body.encode())
        except ConnectionError:
            pass  # A stopped turn hangs up.

    def log_message(self, *_):
        pass
