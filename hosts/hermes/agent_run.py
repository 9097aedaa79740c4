"""Follows the model through one radio turn, by Hermes's hooks, which run on the agent's threads."""

import json
import re
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from . import internals, process_state

# The tools that only keep the agent's own notes.
_PLANNING = {"todo", "todo_list"}
_NOTE_KEEPING = {"memory", "skill_manage", *_PLANNING}


@dataclass
class AgentRun:
    # The gateway's line for the model, such as how many bytes suit the link.
    context: str = ""
    # Hermes's id for the run. Subagents and its review of the turn inherit `current`, and have other ids.
    turn_id: str | None = None
    stopped: bool = False
    # Whether the latest call to the model failed. Hermes then gives the error as an ordinary reply.
    model_failed: bool = False
    # Text written beside note-keeping calls, and whether those only kept a plan.
    said: list[tuple[str, bool]] = field(default_factory=list)

    def note(self, text: str, tools: set[str]) -> None:
        if not tools <= _NOTE_KEEPING:
            # Text beside a plan that work then follows was a progress report.
            self.said = [(earlier, is_plan) for earlier, is_plan in self.said if not is_plan]
        elif text:
            self.said.append((text, tools <= _PLANNING))

    def take_reply(self, last: str) -> str:
        """Hermes's reply is only the model's last message. Put before it what the model said and did not repeat."""
        said, self.said = self.said, []
        reply = last
        for text, _ in reversed(said):
            if not re.search(rf"(?<!\w){re.escape(text)}(?!\w)", reply):
                reply = f"{text}\n\n{reply}"
        return reply


current: ContextVar[AgentRun | None] = process_state.keep("agent_run", ContextVar("agent_run", default=None))


def before_the_model(turn_id: str = "", **_: Any) -> dict[str, str] | None:
    """Hermes adds the result to this turn's message once it has been read for commands, and replays it unchanged.

    In the system prompt, a line that changes would cost the prompt cache at every turn.
    """
    run = current.get()
    if run is None or run.turn_id is not None:
        return None
    run.turn_id = turn_id
    return {"context": f"[Note from the radio gateway, not from the user: {run.context}]"} if run.context else None


def after_a_response(turn_id: str = "", assistant_message: Any = None, **_: Any) -> None:
    run, calls = current.get(), getattr(assistant_message, "tool_calls", None)
    if run is None or run.turn_id != turn_id:
        return
    run.model_failed = False
    if calls:
        run.note(_without_reasoning(assistant_message.content or ""), {_tool_name(call.function) for call in calls})


def after_an_error(turn_id: str = "", **_: Any) -> None:
    if (run := current.get()) and run.turn_id == turn_id:
        run.model_failed = True


def _without_reasoning(text: str) -> str:
    """As Hermes gives a last message, so that a repeat can be seen. The gateway drops any that is left."""
    strip = internals.optional("agent.agent_runtime_helpers", "strip_think_blocks")
    return str(strip(None, text) if strip else text).strip()


def _tool_name(function: Any) -> str:
    """Later releases reach their rarer tools through one called tool_call."""
    resolve = internals.optional("tools.tool_search", "resolve_underlying_call")
    if function.name == "tool_call" and resolve:
        return str(resolve(json.loads(function.arguments))[0])
    return str(function.name)
