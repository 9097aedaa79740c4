"""The running `serve` process, and JSON-RPC with it."""

import asyncio
import contextlib
import itertools
import json
import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from . import NAME, GatewayError, binary

log = logging.getLogger(__name__)

Fields = dict[str, Any]
Handlers = Mapping[str, Callable[[Fields], Fields | asyncio.Task[Fields]]]

_MAX_LINE = 1 << 20
_ENVELOPE = 1024  # More than a line needs besides its text.
_SEND_SECONDS = 30
_EXIT_SECONDS = 3  # Hermes gives a disconnect 5 s.


def shorten(text: str) -> str:
    """Return as much of the text's start as fits a line."""
    room = _MAX_LINE - _ENVELOPE
    while (size := len(_encode(text))) > room:
        text = text[: len(text) * room // size]
    return text


def _encode(value: object) -> bytes:
    # A lone surrogate has no UTF-8 form, and Python's escape for it is also JSON's.
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")


class Child:
    """Handlers are plain functions, so calls take effect in order. One that must wait returns a task."""

    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None
        self._tasks: set[asyncio.Task[Fields]] = set()
        self._ids = itertools.count(1)
        self._results: dict[int, asyncio.Future[Fields]] = {}

    async def start(self, program: Path, environment: Mapping[str, str], handlers: Handlers) -> None:
        pipe = asyncio.subprocess.PIPE
        try:
            # In a session of its own, Ctrl-C reaches only Hermes, which then closes stdin.
            self._process = process = await asyncio.create_subprocess_exec(
                *(program, "serve"),
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env=environment,
                limit=2 * _MAX_LINE,
                start_new_session=True,
            )
        except OSError as error:
            raise binary.cannot_start(program, error) from error
        self._exit = asyncio.create_task(self._serve(process, handlers))

    async def exited(self) -> int:
        return await asyncio.shield(self._exit)

    async def stop(self) -> None:
        if self._process and self._process.stdin:
            self._process.stdin.close()
            await asyncio.wait([self._exit], timeout=_EXIT_SECONDS)
            self._kill()

    def call(self, method: str, **params: object) -> asyncio.Future[Fields]:
        """Write the call now. The result raises GatewayError if the call fails or the process ends."""
        result: asyncio.Future[Fields] = asyncio.get_running_loop().create_future()
        call_id = next(self._ids)
        try:
            self._write({"id": call_id, "method": method, "params": params})
            self._results[call_id] = result
        except GatewayError as error:
            result.set_exception(error)
        return result

    async def send(self, node: str, text: str, turn: str = "") -> str:
        """Queue a turn's reply or, with no turn, a notice. Return why it was not queued, or ""."""
        try:
            result = await asyncio.wait_for(self.call("send", node=node, turn=turn, text=shorten(text)), _SEND_SECONDS)
        except (GatewayError, TimeoutError) as error:
            return str(error) or f"{NAME} did not answer."
        return "" if result["queued"] else str(result["reason"])

    def tell(self, method: str, **params: object) -> None:
        """Make a call whose result does not matter."""

        def note_failure(result: asyncio.Future[Fields]) -> None:
            if error := result.exception():
                log.info("%s failed: %s", method, error)

        self.call(method, **params).add_done_callback(note_failure)

    def _write(self, message: Fields) -> None:
        line = _encode({"jsonrpc": "2.0", **message}) + b"\n"
        if len(line) > _MAX_LINE:
            raise GatewayError("It is too long to pass to the radio gateway.")
        if not (self._process and self._process.stdin) or self._process.stdin.is_closing():
            raise GatewayError(f"{NAME} is not running.")
        self._process.stdin.write(line)

    def _kill(self) -> None:
        if self._process:
            with contextlib.suppress(ProcessLookupError):
                self._process.kill()

    async def _serve(self, process: asyncio.subprocess.Process, handlers: Handlers) -> int:
        assert process.stdout and process.stderr
        logging_task = asyncio.create_task(_forward_log(process.stderr))
        try:
            async for line in process.stdout:
                self._receive(json.loads(line), handlers)
        except (ValueError, TypeError, KeyError):
            log.error("The program run as %s does not speak its protocol.", NAME)
            self._kill()
        status = await process.wait()
        self._process = None
        while self._results:
            _, result = self._results.popitem()
            if not result.done():
                result.set_exception(GatewayError(f"{NAME} exited with status {status}."))
        await logging_task
        return status

    def _finish(self, call: Fields, task: asyncio.Task[Fields]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            self._answer(call, {"result": task.result()})

    def _answer(self, call: Fields, response: Fields) -> None:
        if "id" in call:
            with contextlib.suppress(GatewayError):
                self._write({"id": call["id"], **response})

    def _receive(self, message: Fields, handlers: Handlers) -> None:
        if "method" in message:
            response = _respond(message["method"], message.get("params") or {}, handlers)
            if isinstance(task := response.get("result"), asyncio.Task):
                self._tasks.add(task)
                task.add_done_callback(lambda done: self._finish(message, done))
            else:
                self._answer(message, response)
            return
        result = self._results.pop(message["id"], None)
        if result is None or result.done():
            return
        if error := message.get("error"):
            retryable = (error.get("data") or {}).get("retryable", True)
            result.set_exception(GatewayError(error["message"], retryable=retryable))
        else:
            result.set_result(message["result"])


def _respond(method: str, params: Fields, handlers: Handlers) -> Fields:
    if method not in handlers:
        return {"error": {"code": -32601, "message": f"no method {method}"}}
    try:
        return {"result": handlers[method](params)}
    except Exception as error:
        log.error("%s failed: %s", method, error)
        return {"error": {"code": -32603, "message": str(error)}}


async def _forward_log(stream: asyncio.StreamReader) -> None:
    async for raw in stream:
        line = raw.decode(errors="replace").rstrip()
        # Whatever is not marked as routine, such as a panic, must show at Hermes's default level.
        log.log(logging.INFO if "level=INFO" in line else logging.WARNING, "%s", line)
