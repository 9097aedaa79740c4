"""Tells an approval which tool call it is for. Hermes's own request has only a text meant for display."""

import json
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any


@dataclass
class ToolCall:
    tool: str
    arguments: dict[str, Any]
    not_asked_because: str = ""
    # Called on the tool's thread.
    when_over: list[Callable[[], object]] = field(default_factory=list)

    def runs_exactly(self, command: str) -> bool:
        return self.tool == "terminal" and self.arguments.get("command") == command


# asyncio carries this from the tool's thread into the coroutine that Hermes schedules there.
current: ContextVar[ToolCall | None] = ContextVar("tool_call", default=None)


def track(tool_name: str, args: dict[str, Any], next_call: Callable[[dict[str, Any]], Any], **_: Any) -> Any:
    """Middleware around each tool call. It changes only the result of one whose question was never asked."""
    call = ToolCall(tool_name, args)
    token = current.set(call)
    try:
        result = next_call(args)
    finally:
        current.reset(token)
        for callback in call.when_over:
            callback()
    if not call.not_asked_because:
        return result
    # Hermes would say that the person refused, and forbid another try.
    explanation = (
        f"Not run. This needs approval, and the person could not be asked by radio: {call.not_asked_because} "
        "Only one short line for the terminal tool, with no secret in it, can be approved. "
        "Try that if it would help, or say in your reply what you could not do."
    )
    return json.dumps({"status": "blocked", "error": explanation})
