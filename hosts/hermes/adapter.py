"""The platform adapter: the methods that Hermes calls."""

import asyncio
import logging
import uuid
from typing import Any

from gateway.config import Platform
from gateway.platforms.base import BasePlatformAdapter, SendResult

from . import NAME, GatewayError, internals, tool_calls
from .connection import Connection

log = logging.getLogger(__name__)

_ASK_IN_THE_REPLY = (
    "The person is on a radio and has not seen this question. End your turn now, with the question as your reply."
)


class RadioAdapter(BasePlatformAdapter):  # type: ignore[misc]
    SUPPORTS_MESSAGE_EDITING = False

    def __init__(self, config: Any) -> None:
        super().__init__(config, Platform(NAME))
        self._connection = Connection(self, config.extra or {})
        self._watcher: asyncio.Task[None] | None = None

    async def connect(self, *, is_reconnect: bool = False) -> bool:
        await self.disconnect()
        try:
            await self._connection.open()
        except GatewayError as error:
            await self._connection.close()
            log.error("%s", error)
            self._set_fatal_error("not_connected", str(error), retryable=error.retryable)
            return False
        except asyncio.CancelledError:
            await self._connection.close()
            raise
        self._mark_connected()
        self._watcher = asyncio.create_task(self._watch())
        return True

    async def disconnect(self) -> None:
        if self._watcher:
            self._watcher.cancel()
        if self.is_connected:
            self._mark_disconnected()
        await self._connection.close()

    async def _watch(self) -> None:
        cause = await self._connection.needs_replacing()
        # Hermes disconnects this adapter from within the notification, which must not cancel it.
        self._notifier, self._watcher = self._watcher, None
        self._set_fatal_error("restarting", cause, retryable=True)
        await self._connection.close()
        await self._notify_fatal_error()

    async def get_chat_info(self, chat_id: str) -> dict[str, str]:
        return {"name": chat_id, "type": "dm"}

    async def on_processing_start(self, event: Any) -> None:
        self._connection.turns.started(event)
        await self._connection.turns.close_unanswered(event.source)

    async def on_processing_complete(self, event: Any, outcome: Any) -> None:
        if outcome.value == "failure":
            self._connection.turns.failed(event)

    def get_pending_message(self, session_key: str) -> None:
        """Leave an event of Hermes's own, such as a finished job, for after the turn, or it takes the reply's place."""

    @staticmethod
    def extract_local_files(content: str) -> tuple[list[str], str]:
        """A radio carries no attachment, so a path stays in the text."""
        return [], content

    extract_images = extract_local_files

    async def send(
        self, chat_id: str, content: str, reply_to: str | None = None, metadata: dict[str, Any] | None = None
    ) -> Any:
        """Report success for most of what is dropped. Told of a failure, Hermes would try again in other words."""
        metadata = metadata or {}
        if metadata.get("_interim_send"):
            # Hermes leaves out a reply that repeats interim text which it takes for delivered.
            return SendResult(success=False, error="Interim text is not sent by radio.")
        if reply_to and metadata.get("notify"):  # Progress and Hermes's own notices lack one or the other.
            await self._connection.turns.reply(chat_id, reply_to, content)
            return SendResult(success=True)
        if refusal := await self._connection.notices.offer(chat_id, content, metadata):
            return SendResult(success=False, error=refusal)
        # Cron takes an id as proof that its result was taken.
        return SendResult(success=True, message_id=uuid.uuid4().hex if metadata.get("job_id") else None)

    async def send_exec_approval(
        self, chat_id: str, command: str, session_key: str, description: str | None = None, **_: Any
    ) -> Any:
        turns, call = self._connection.turns, tool_calls.current.get() or tool_calls.ToolCall("unknown", {}, NAME)
        try:
            self._connection.approvals.ask(turns.by_node.get(chat_id), call, session_key, command, description or "")
        except Exception as error:
            log.error("An approval was denied unasked. %s", error)
            call.not_asked_because = "Approvals by radio are out of order."
            turns.command(chat_id, "/deny all")
        return SendResult(success=True)

    async def _send_exec_approval_prompt(self, prompt: Any) -> Any:
        """Later releases ask an adapter for approvals only if it overrides this."""
        return await self.send_exec_approval(prompt.chat_id, prompt.command, prompt.session_key, prompt.description)

    async def send_slash_confirm(self, chat_id: str, title: str, session_key: str, confirm_id: str, **_: Any) -> Any:
        """The gateway has had /new and /undo confirmed before it hands them over. Any other is cancelled."""
        turn = self._connection.turns.by_node.get(chat_id)
        confirmed = turn is not None and turn.is_command and title in ("/new", "/undo")
        try:
            resolve = internals.find("tools.slash_confirm", "resolve")
            outcome = await resolve(session_key, confirm_id, "once" if confirmed else "cancel")
        except GatewayError as error:
            log.error("%s", error)
            outcome = f"Not run. {error}"
        if turn and outcome:
            # The outcome is the first line. Tips and details follow it.
            await self._connection.turns.reply(chat_id, turn.token, outcome.partition("\n")[0])
        return SendResult(success=True)

    async def send_clarify(self, clarify_id: str, **_: Any) -> Any:
        try:
            internals.find("tools.clarify_gateway", "resolve_gateway_clarify")(clarify_id, _ASK_IN_THE_REPLY)
        except GatewayError as error:
            log.error("%s", error)
            return SendResult(success=False, error=str(error))
        return SendResult(success=True)
