"""One adapter's life with one gateway process: choosing the binary, connecting, and the calls each way."""

import asyncio
import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import NAME, GatewayError, agent_tools, binary, builder, internals, settings
from .approvals import Approvals
from .child import Child, Fields, shorten
from .notices import Notices
from .turns import Turns

log = logging.getLogger(__name__)

_PROTOCOL = 1
_SEND_SECONDS = 30
_QUIET_SECONDS = 5


class Connection:
    def __init__(self, adapter: Any, extra: Mapping[str, Any]) -> None:
        self._adapter = adapter
        self._extra = extra
        # Hermes has selected this adapter's profile now, and may not have later.
        self._data_dir = settings.data_dir()
        self._environment = settings.gateway_environment()
        self._child = Child()
        self._update: asyncio.Task[bool] | None = None
        self._undelivered: set[str] = set()
        self.approvals = Approvals(self._child)
        self.notices = Notices(self._child)
        self.turns = Turns(adapter, self._child, when_over=self.approvals.deny_for)

    async def open(self) -> None:
        handlers = {
            "read_command": self.turns.read_command,
            "handle_message": self.turns.handle_message,
            "stop": self.turns.stop,
            "read-held-approval": self.approvals.read_held,
            "answer": self.approvals.answer,
            "delivery": self._note_delivery,
        }
        await self._child.start(binary.given(self._extra) or await self._built(), self._environment, handlers)
        # YAML has dates and infinities, and JSON does not. As text, the gateway can name them in its error.
        block = json.loads(json.dumps(self._extra, default=str, skipkeys=True), parse_constant=str)
        connected = await self._child.call(
            "connect", protocol=_PROTOCOL, data_dir=str(self._data_dir), settings=block, **internals.standing_words()
        )
        internals.set_hint(connected["hint"])
        agent_tools.connected[self._data_dir] = (self._child, asyncio.get_running_loop())

    async def close(self) -> None:
        agent_tools.connected.pop(self._data_dir, None)
        self.turns.close()
        await self._child.stop()

    async def needs_replacing(self) -> str:
        """Wait until the process has died or a newer binary should take over, and say which."""
        causes = [asyncio.create_task(self._exited()), asyncio.create_task(self._outdated())]
        try:
            return await next(asyncio.as_completed(causes))
        finally:
            for cause in causes:
                cause.cancel()

    async def reply(self, node: str, turn: str, text: str) -> None:
        self._undelivered.add(turn)
        try:
            sending = self._child.call("send", node=node, turn=turn, text=shorten(text))
            result = await asyncio.wait_for(sending, _SEND_SECONDS)
        except (GatewayError, TimeoutError) as error:
            result = {"reason": str(error) or f"{NAME} did not answer."}
        if not result.get("queued"):
            self._undelivered.discard(turn)
            log.warning("A reply to %s was not sent: %s", node, result.get("reason"))

    def _note_delivery(self, params: Fields) -> Fields:
        self._undelivered.discard(params["turn"])
        return {}

    async def _built(self) -> Path:
        build = await asyncio.to_thread(binary.Build, self._data_dir)
        if build.path.exists():
            return build.path
        previous = build.previous()
        if previous is None:
            builder.start(build).add_done_callback(self._retry_if_built)
            raise GatewayError(f"{NAME} is being built and will then connect. To watch, run: hermes {NAME} build")
        try:
            self._update = builder.start(build)
        except GatewayError as error:
            log.warning("%s Using the previous build.", error)
        return previous

    def _retry_if_built(self, built: asyncio.Task[bool]) -> None:
        if not built.cancelled() and built.result():
            internals.reconnect_soon(self._adapter)

    async def _exited(self) -> str:
        return f"{NAME} exited with status {await self._child.exited()}."

    async def _outdated(self) -> str:
        built = await asyncio.shield(self._update) if self._update else False
        if not built:
            await asyncio.Event().wait()
        quiet_seconds = 0
        while quiet_seconds < _QUIET_SECONDS:
            await asyncio.sleep(1)
            quiet_seconds = 0 if self.turns.by_node or self._undelivered else quiet_seconds + 1
        return f"{NAME} is restarting with its new build."
