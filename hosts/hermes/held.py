"""An approval that Hermes holds, which can be read and settled without touching any other."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any

from . import GatewayError, internals

_APPROVAL = "tools.approval"


def find_held(session_key: str, command: str, taken: Collection["Held"]) -> "Held":
    """Find the approval that Hermes has just announced. Its copy of the command may differ."""
    kind = _ById if internals.optional(_APPROVAL, "list_gateway_approvals") else _InQueue
    return kind(session_key, command, taken)


class Held(ABC):
    def __init__(self, session_key: str, command: str, taken: Collection["Held"]) -> None:
        self._session_key = session_key
        taken_keys = {other._key for other in taken}
        free = {key: held for key, held in self._pending().items() if key not in taken_keys}
        if not free:
            raise GatewayError("Hermes no longer holds the approval.")
        self._key: object = next((key for key, held in free.items() if held == command), next(iter(free)))

    def command(self) -> str | None:
        """Return None once the approval is settled or has expired."""
        return self._pending().get(self._key)

    def settle(self, *, approve: bool) -> bool:
        # Hermes runs the command for any choice but "deny", and remembers some.
        return self._resolve("once" if approve else "deny")

    @abstractmethod
    def _pending(self) -> dict[object, str]:
        """The commands that wait in the session, oldest first, by what identifies each."""

    @abstractmethod
    def _resolve(self, choice: str) -> bool: ...


class _ById(Held):
    def _pending(self) -> dict[object, str]:
        # Looked up here too, so that no question is asked whose answer could not be passed on.
        internals.find(_APPROVAL, "resolve_gateway_approval")
        pending = internals.find(_APPROVAL, "list_gateway_approvals")(self._session_key)
        # Given no id, Hermes would settle the oldest.
        return {data["request_id"]: str(data["command"]) for data in pending if data.get("request_id")}

    def _resolve(self, choice: str) -> bool:
        resolve = internals.find(_APPROVAL, "resolve_gateway_approval")
        return bool(resolve(self._session_key, choice, request_id=self._key))


class _InQueue(Held):
    """0.19.0 has no ids, and its public call settles whichever is oldest by then, which may be one never shown."""

    def _pending(self) -> dict[object, str]:
        with internals.find(_APPROVAL, "_lock"):
            return {entry: str(entry.data["command"]) for entry in self._queue()}

    def _resolve(self, choice: str) -> bool:
        with internals.find(_APPROVAL, "_lock"):
            entry: Any = self._key
            if entry not in self._queue():
                return False
            self._queue().remove(entry)
            entry.result = choice
            entry.event.set()
        return True

    def _queue(self) -> list[Any]:
        queue: list[Any] = internals.find(_APPROVAL, "_gateway_queues").get(self._session_key, [])
        return queue
