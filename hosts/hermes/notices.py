"""A cron result and `hermes send`: the only texts of Hermes's that go out unasked."""

import asyncio
import json
import logging
import re
from pathlib import Path
from typing import Any

from . import GatewayError, agent_tools, internals, settings
from .child import Child, Fields, shorten
from .overdue import Overdue

log = logging.getLogger(__name__)

# By data folder, for each gateway that this process runs or is trying to.
_expected: dict[Path, "Notices"] = {}


def platform_fields() -> Fields:
    fields: Fields = {"cron_deliver_env_var": "MESHTASTIC_HOME_CHANNEL", "standalone_sender_fn": _send_from_outside}
    # Releases without this take only a decimal id.
    if "parse_target_ref_fn" in (
        internals.optional("gateway.platform_registry", "PlatformEntry.__annotations__") or ()
    ):
        fields["parse_target_ref_fn"] = lambda node: (node, None)
    return fields


class Notices:
    def __init__(self, child: Child, data_dir: Path) -> None:
        self._child = child
        self._data_dir = data_dir
        self._overdue = Overdue(data_dir)
        self._connected = self._link_up = False
        self._catching_up = asyncio.Lock()
        self._refused: dict[str, tuple[str, str]] = {}

    @property
    def radio_is_up(self) -> bool:
        return self._child.running and self._connected and self._link_up

    def expect_gateway(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._connected = self._link_up = False
        _expected[self._data_dir] = self

    def gateway_connected(self) -> None:
        self._connected = True
        self._catch_up()

    def link_changed(self, params: Fields) -> Fields:
        self._link_up = params["up"]
        self._catch_up()
        return {}

    async def offer(self, node: str, text: str, metadata: Fields) -> str:
        """Send the text if it is a cron result. Return why one was refused, which Hermes records with the job."""
        if not metadata.get("job_id"):
            # Cron tries a refused result once more, unmarked, and would take silence for delivery.
            refused, reason = self._refused.get(node, ("", ""))
            return reason if refused == text.strip() else ""
        refusal = await self._child.send(node, _unwrap(text))
        if refusal and not self.radio_is_up:
            refusal = self.keep(node, text)
        if refusal:
            self._refused[node] = (text.strip(), refusal)
        return refusal

    def keep(self, node: str, text: str) -> str:
        """Keep a result until the radio is up, from any thread. Return why it could not be, or ""."""
        try:
            self._overdue.add(node, shorten(_unwrap(text)))
        except GatewayError as error:
            return str(error)
        log.info("A cron result for %s waits for the radio.", node)
        # The radio may have come up meanwhile, and under a new adapter.
        _expected[self._data_dir]._catch_up()
        return ""

    def _catch_up(self) -> None:
        if self.radio_is_up:
            self._sending = asyncio.run_coroutine_threadsafe(self._send_overdue(), self._loop)

    async def _send_overdue(self) -> None:
        async with self._catching_up:
            for path, node, text in self._overdue.oldest_first():
                if refusal := await self._child.send(node, text):
                    if not self.radio_is_up:
                        return
                    log.warning("A cron result for %s that had waited was not sent: %s", node, refusal)
                path.unlink(missing_ok=True)


async def _send_from_outside(_config: Any, node: str, text: str, **_: Any) -> Fields:
    """Hermes calls this for `hermes send`, and for a cron result when it has no connected adapter."""
    if (notices := _expected.get(settings.data_dir())) and not notices.radio_is_up:
        refusal = notices.keep(node, text)
        return {"error": refusal} if refusal else {"success": True}
    arguments = {"node": node, "text": shorten(_unwrap(text))}
    result: Fields = json.loads(await asyncio.to_thread(agent_tools.call, "radio_send", arguments))
    return result if "error" in result else {"success": True, "note": result["note"]}


def _unwrap(text: str) -> str:
    """Take off cron's heading and closing advice, which would fill a packet by themselves."""
    heading = re.match(r"Cronjob Response: .*\n\(job_id: .*\)\n-+\n\n", text)
    if not heading:
        return text
    return text[heading.end() :].rsplit("\n\nTo stop or manage this job, ", 1)[0]
