"""Follows each tool call: whose it is and what it really runs. Hermes's approvals give only a text for display."""

import json
from collections import OrderedDict
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from typing import Any

from . import NAME, agent_run, internals, process_state

# These can report in a turn of Hermes's own, whose reply has no way to the air.
_FINISH_LATER = ("delegate_task", "terminal")
_SUBAGENTS_KNOWN = 1000


@dataclass
class ToolCall:
    tool: str
    arguments: dict[str, Any]
    platform: str
    not_asked_because: str = ""
    # Called on the tool's thread.
    when_over: list[Callable[[], object]] = field(default_factory=list)

    def runs_exactly(self, command: str) -> bool:
        if self.tool == "execute_code":
            code = str(self.arguments.get("code"))
            # A line with only the closing word would pass for the end of the code.
            return command == f"execute_code <<'PY'\n{code}\nPY" and "PY" not in map(str.strip, code.splitlines())
        return self.tool == "terminal" and self.arguments.get("command") == command


# asyncio carries this from the tool's thread into the coroutine that Hermes schedules there.
current: ContextVar[ToolCall | None] = process_state.keep("tool_call", ContextVar("tool_call", default=None))
# The platform of each recent subagent, whose threads do not inherit it on 0.19.0.
_subagents: OrderedDict[str, str] = process_state.keep("subagents", OrderedDict())


def platform() -> str:
    """The platform whose message led to the code that is running. A job that reports by radio is the radio's."""
    if call := current.get():
        return call.platform
    read = internals.optional("gateway.session_context", "get_session_env")
    if read is None:
        return "unknown"
    return NAME if read("HERMES_CRON_AUTO_DELIVER_PLATFORM") == NAME else str(read("HERMES_SESSION_PLATFORM"))


def note_subagent(child_subagent_id: str = "", **_: Any) -> None:
    """A hook, which Hermes calls within the tool call that starts the subagent."""
    if child_subagent_id:
        _subagents[child_subagent_id] = platform()
    if len(_subagents) > _SUBAGENTS_KNOWN:
        _subagents.popitem(last=False)


def track(
    tool_name: str, args: dict[str, Any], next_call: Callable[[dict[str, Any]], Any], task_id: str = "", **_: Any
) -> Any:
    """Middleware around each tool call. It changes nothing for other platforms."""
    # Hermes's /stop misses an agent that is still being built, which then runs on unseen.
    if (run := agent_run.current.get()) and run.stopped:
        return json.dumps({"status": "blocked", "error": "Not run. The person stopped this request. End your turn."})
    call = ToolCall(tool_name, args, _subagents.get(task_id) or platform())
    token = current.set(call)
    try:
        if call.platform == NAME and tool_name in _FINISH_LATER:
            result = copy_context().run(_within_the_turn, next_call, args)
        else:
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
        "Try again within those limits if it would help, or say in your reply what you could not do."
    )
    return json.dumps({"status": "blocked", "error": explanation})


def _within_the_turn(next_call: Callable[[dict[str, Any]], Any], args: dict[str, Any]) -> Any:
    """Have Hermes wait for a subagent, and tell the agent to wait for a job.

    The adapter's supports_async_delivery would do it too, but then cron would forget who asked for a reminder.
    """
    if declare := internals.optional("gateway.session_context", "declare_stateless_channel"):
        declare()
    return next_call(args)
