"""One adapter's life with one gateway process: starting it, connecting, and routing its calls."""

import asyncio
from collections.abc import Mapping
from typing import Any

from . import NAME, agent_tools, alerts, binary, guests, hint, internals, settings, smart_mode
from .approvals import Approvals
from .child import Child, Handlers
from .notices import Notices
from .turns import Turns
from .updates import Updates

_PROTOCOL = 1


class Connection:
    def __init__(self, adapter: Any, extra: Mapping[str, Any]) -> None:
        self._adapter = adapter
        self._extra = extra
        # Hermes has selected this adapter's profile now, and may not have later.
        self._data_dir = settings.data_dir()
        self._environment = settings.gateway_environment()
        self._child = Child()
        self._updates = Updates(self._data_dir)
        self._started = False
        self.approvals = Approvals(self._child)
        self.notices = Notices(self._child)
        self.turns = Turns(
            adapter, self._child, self.approvals.deny_for, has_guests=bool(settings.lookup("guests", extra))
        )

    async def open(self) -> None:
        smart_mode.leave_radio_approvals_to_the_person()
        program = binary.given(self._extra) or await self._updates.program()
        if program is None:
            # A failed connect is tried again up to five minutes later, and an adapter that drops out at once.
            return
        handlers: Handlers = {
            "read_command": self.turns.read_command,
            "handle_message": self.turns.handle_message,
            "stop": self.turns.stop,
            "read-held-approval": self.approvals.read_held,
            "answer": self.approvals.answer,
            "alert": lambda alert: asyncio.create_task(alerts.deliver(self._adapter, alert)),
        }
        await self._child.start(program, self._environment, handlers)
        self._started = True
        connected = await self._child.call(
            "connect",
            protocol=_PROTOCOL,
            data_dir=str(self._data_dir),
            settings=settings.as_json(self._extra),
            program=f"hermes {NAME}",
            **internals.standing_words(),
            **guests.roles(),
        )
        hint.publish(self._data_dir, connected["hint"])
        agent_tools.connected[self._data_dir] = (self._child, asyncio.get_running_loop())

    async def close(self) -> None:
        agent_tools.connected.pop(self._data_dir, None)
        self.turns.close()
        await self._child.stop()

    async def needs_replacing(self) -> str:
        """Wait until the process has died or a newer binary should take over, and say which."""
        if not self._started:
            return await self._updates.due(self._child)
        causes = [asyncio.create_task(self._exited()), asyncio.create_task(self._updates.due(self._child))]
        try:
            return await next(asyncio.as_completed(causes))
        finally:
            for cause in causes:
                cause.cancel()

    async def _exited(self) -> str:
        return f"{NAME} exited with status {await self._child.exited()}."
