"""Hands the gateway's messages to Hermes, and gives back each reply and each turn's end."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from . import GatewayError, agent_run, guests, internals, smart_mode, transcript
from .child import Child, Fields

log = logging.getLogger(__name__)

_START_SECONDS = 30


@dataclass
class Turn:
    node: str
    token: str
    is_command: bool
    failed: bool = False
    run: agent_run.AgentRun = field(default_factory=agent_run.AgentRun)
    # Hermes's task for the turn, once it has begun.
    task: asyncio.Future[asyncio.Task[Any]] = field(default_factory=asyncio.Future)


class Turns:
    def __init__(self, adapter: Any, child: Child, when_over: Callable[[str], None], *, has_guests: bool) -> None:
        self._adapter = adapter
        self._child = child
        self._when_over = when_over
        self._tasks: set[asyncio.Task[None]] = set()
        self._has_guests = has_guests
        self._guest_turns: dict[str, asyncio.Task[str]] = {}
        self._stopped_nodes: set[str] = set()
        self.by_node: dict[str, Turn] = {}

    def read_command(self, params: Fields) -> Fields:
        return {"command": internals.acts_on(self._event("", params["text"]))}

    def handle_message(self, params: Fields) -> Fields:
        if params.get("role") == "guest":
            answer = self._guest_turns[params["turn"]] = asyncio.create_task(guests.answer(params))
            self._spawn(self._follow_guest(params["node"], params["turn"], answer))
            return {}
        # A binary that knows no roles ignores the setting, and would hand over a guest as an owner.
        if params.get("role", None if self._has_guests else "owner") != "owner":
            raise GatewayError("The binary and the plugin differ about guests. Update both.")
        # Hermes reads its approval mode anew for each command.
        smart_mode.leave_radio_approvals_to_the_person()
        node = params["node"]
        # Hermes gives a message's id back with its reply, so the turn's token is that id.
        event = self._event(node, params["text"], params["turn"])
        if not self._adapter.is_connected or node in self.by_node or internals.is_busy(self._adapter, event.source):
            return {"busy": True}
        turn = self.by_node[node] = Turn(node, params["turn"], params.get("command") is True)
        turn.run.context = params.get("context") or ""
        event.allow_gateway_control = turn.is_command
        self._spawn(self._follow(turn, event))
        return {}

    async def reply(self, node: str, token: str, text: str) -> None:
        if turn := self._live(node, token):
            text = turn.run.take_reply(text)
        if refusal := await self._child.send(node, text, token):
            log.warning("A reply to %s was not sent: %s", node, refusal)

    def stop(self, params: Fields) -> Fields:
        if answer := self._guest_turns.get(params["turn"]):
            answer.cancel()
        elif turn := self._live(params["node"], params["turn"]):
            turn.run.stopped = True
            if turn.run.turn_id:  # It has reached the model.
                self._stopped_nodes.add(turn.node)
            turn.task.add_done_callback(lambda _: self.command(turn.node, "/stop"))
        return {}

    def command(self, node: str, text: str) -> None:
        """Give Hermes a command of the shim's own. It has no id, so its reply goes nowhere."""
        self._spawn(self._adapter.handle_message(self._event(node, text)))

    async def close_unanswered(self, source: Any) -> None:
        stopped = source.chat_id in self._stopped_nodes
        self._stopped_nodes.discard(source.chat_id)
        store = self._adapter.gateway_runner.session_store
        await asyncio.to_thread(transcript.close_unanswered, store, source, stopped=stopped)

    def started(self, event: Any) -> None:
        turn, task = self._live(event.source.chat_id, event.message_id), asyncio.current_task()
        if turn and task and not turn.task.done():
            turn.task.set_result(task)

    def failed(self, event: Any) -> None:
        if turn := self._live(event.source.chat_id, event.message_id):
            turn.failed = True

    def close(self) -> None:
        """Hermes carries on with the turns, but they can ask nothing more."""
        for answer in self._guest_turns.values():
            answer.cancel()
        for node in list(self.by_node):
            del self.by_node[node]
            self._when_over(node)

    async def _follow_guest(self, node: str, token: str, answer: asyncio.Task[str]) -> None:
        await asyncio.wait([answer])
        del self._guest_turns[token]
        if failed := answer.cancelled() or answer.exception():
            log.warning("The turn of the guest %s did not finish: %r", node, failed)
        else:
            await self._child.send(node, answer.result(), token)
        self._child.tell("end_turn", node=node, turn=token, failed=bool(failed))

    async def _follow(self, turn: Turn, event: Any) -> None:
        agent_run.current.set(turn.run)
        try:
            await self._adapter.handle_message(event)
            # Hermes reports completion while its session is still busy. The end of its task is the true end.
            await asyncio.wait([await asyncio.wait_for(turn.task, _START_SECONDS)])
        except Exception as error:
            log.error("Hermes did not take a message from %s: %r", turn.node, error)
            turn.failed = True
        turn.failed |= turn.run.model_failed
        cut_short = turn.failed or turn.run.stopped or internals.is_shutting_down(self._adapter)
        if turn.run.said and not cut_short:  # The model answered beside a note, and ended in silence.
            await self.reply(turn.node, turn.token, turn.run.take_reply(""))
        if self._live(turn.node, turn.token):
            del self.by_node[turn.node]
            self._when_over(turn.node)
            # A turn that a shutdown cut off stays open, so that the gateway reports it as interrupted.
            if not internals.is_shutting_down(self._adapter):
                self._child.tell("end_turn", node=turn.node, turn=turn.token, failed=turn.failed)

    def _live(self, node: str, token: str | None) -> Turn | None:
        turn = self.by_node.get(node)
        return turn if turn and turn.token == token else None

    def _event(self, node: str, text: str, token: str | None = None) -> Any:
        # The gateway has already admitted the node, by its key.
        source = self._adapter.build_source(chat_id=node, chat_type="dm", user_id=node, role_authorized=True)
        return internals.find("gateway.platforms.base", "MessageEvent")(text=text, source=source, message_id=token)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
