"""An approval that Hermes holds, which can be read and settled without touching any other."""

from collections.abc import Collection
from typing import Any

from . import GatewayError, internals


class Held:
    def __init__(self, session_key: str, command: str, taken: Collection["Held"]) -> None:
        """Find the approval that Hermes has just announced. Its copy of the command may differ."""
        self._session_key = session_key
        self._lock = internals.find("tools.approval", "_lock")
        self._queues = internals.find("tools.approval", "_gateway_queues")
        self._resolve = internals.find("tools.approval", "resolve_gateway_approval")
        with self._lock:
            entries = [entry for entry in self._queue() if all(entry is not other._entry for other in taken)]
        if not entries:
            raise GatewayError("Hermes no longer holds the approval.")
        self._entry: Any = next((entry for entry in entries if entry.data["command"] == command), entries[0])

    def command(self) -> str | None:
        """Return None once the approval is settled or has expired."""
        with self._lock:
            return str(self._entry.data["command"]) if self._entry in self._queue() else None

    def settle(self, *, approve: bool) -> bool:
        # Hermes runs the command for any choice but "deny", and remembers some.
        choice = "once" if approve else "deny"
        if request_id := self._entry.data.get("request_id"):
            return bool(self._resolve(self._session_key, choice, request_id=request_id))
        # With no ids, Hermes's function settles whichever is oldest by then, which may be one never shown.
        with self._lock:
            if self._entry not in self._queue():
                return False
            self._queue().remove(self._entry)
            self._entry.result = choice
            self._entry.event.set()
        return True

    def _queue(self) -> list[Any]:
        queue: list[Any] = self._queues.get(self._session_key, [])
        return queue
