"""Carries Hermes's approvals to the gateway, and the answers back. Whatever goes wrong, it denies."""

import asyncio
import logging
import uuid
from dataclasses import dataclass

from . import GatewayError, settings
from .child import Child, Fields
from .held import Held, find_held
from .tool_calls import ToolCall
from .turns import Turn

log = logging.getLogger(__name__)


@dataclass
class _Question:
    node: str
    held: Held
    call: ToolCall


class Approvals:
    def __init__(self, child: Child) -> None:
        self._child = child
        self._open: dict[str, _Question] = {}

    def ask(self, turn: Turn | None, call: ToolCall, session_key: str, command: str, reason: str) -> None:
        """Return at once: Hermes waits only 15 s for this, and the radio's gap can be longer."""
        held = find_held(session_key, command, [question.held for question in self._open.values()])
        if turn is None:
            call.not_asked_because = "This turn was not started by a radio message, or its gateway has stopped."
            held.settle(approve=False)
            return
        if call.tool == "execute_code":
            reason = "Python code"  # Hermes's own fills a packet.
        if workdir := call.arguments.get("workdir"):
            reason = f"{reason}, in {workdir}"
        question_id = uuid.uuid4().hex
        result = self._child.call(
            "ask_approval",
            node=turn.node,
            turn=turn.token,
            question=question_id,
            command=command,
            reason=reason,
            expires_in=settings.approval_timeout(),
            altered=not call.runs_exactly(command),
        )
        self._open[question_id] = _Question(turn.node, held, call)
        result.add_done_callback(lambda _: self._deny_unless_sent(question_id, result))
        loop = asyncio.get_running_loop()
        call.when_over.append(lambda: loop.call_soon_threadsafe(self._withdraw, question_id))

    def read_held(self, params: Fields) -> Fields:
        question = self._open.get(params["question"])
        command = question.held.command() if question and question.node == params["node"] else None
        return {"held": command is not None, "command": command or ""}

    def answer(self, params: Fields) -> Fields:
        if self.read_held(params) != {"held": True, "command": params["command"]}:
            return {"resolved": False}
        question = self._open.pop(params["question"])
        return {"resolved": question.held.settle(approve=params.get("approve") is True)}

    def deny_for(self, node: str) -> None:
        for question_id in [key for key, question in self._open.items() if question.node == node]:
            self._withdraw(question_id)

    def _deny_unless_sent(self, question_id: str, result: asyncio.Future[Fields]) -> None:
        try:
            outcome = result.result()
        except GatewayError as error:
            outcome = {"reason": str(error)}
        if not outcome.get("sent") and (question := self._open.pop(question_id, None)):
            question.call.not_asked_because = outcome.get("reason") or "It was not sent."
            log.warning("An approval was denied unasked: %s", question.call.not_asked_because)
            question.held.settle(approve=False)

    def _withdraw(self, question_id: str) -> None:
        if question := self._open.pop(question_id, None):
            self._child.tell("withdraw", node=question.node, question=question_id)
            question.held.settle(approve=False)
