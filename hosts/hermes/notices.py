"""A cron result and `hermes send`: the only texts of Hermes's that go out unasked."""

import argparse
import asyncio
import json
import re
from typing import Any

from . import NAME, agent_tools, internals
from .child import Child, Fields, shorten


def platform_fields() -> Fields:
    fields: Fields = {"cron_deliver_env_var": "MESHTASTIC_HOME_CHANNEL", "standalone_sender_fn": _send_from_outside}
    if _asks_plugins_for_ids():
        fields["parse_target_ref_fn"] = lambda node: (node, None)
    return fields


def _asks_plugins_for_ids() -> bool:
    entry_fields = internals.optional("gateway.platform_registry", "PlatformEntry.__annotations__") or ()
    return "parse_target_ref_fn" in entry_fields


class Notices:
    def __init__(self, child: Child) -> None:
        self._child = child
        self._refused: dict[str, tuple[str, str]] = {}

    async def offer(self, node: str, text: str, metadata: Fields) -> str:
        """Send the text if it is a cron result. Return why one was refused, which Hermes records with the job."""
        if not metadata.get("job_id"):
            # Cron tries a refused result once more, unmarked, and would take silence for delivery.
            refused, reason = self._refused.get(node, ("", ""))
            return reason if refused == text.strip() else ""
        if refusal := await self._child.send(node, _unwrap(text)):
            self._refused[node] = (text.strip(), refusal)
        return refusal


async def _send_from_outside(config: Any, node: str, text: str, **_: Any) -> Fields:
    """Hermes calls this for `hermes send`, and for a cron result when it has no connected adapter."""
    # 0.19.0 loses an id that is not decimal, and passes the home channel's own string in its place.
    if not _asks_plugins_for_ids() and config.home_channel and node is config.home_channel.chat_id:
        target = _target_on_the_command_line()
        if target is None:
            return {"error": "Not sent. This Hermes may have mistaken the node. Give its id in decimal."}
        node = target or node
    arguments = {"node": node, "text": shorten(_unwrap(text))}
    result: Fields = json.loads(await asyncio.to_thread(agent_tools.call, "radio_send", arguments))
    return result if "error" in result else {"success": True, "note": result["note"]}


def _target_on_the_command_line() -> str | None:
    """The node that `hermes send` was given, or "" for the home channel. None in any other program."""
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("-t", "--to", nargs="?", default="", const="")
    platform, _, node = str(parser.parse_known_args()[0].to).partition(":")
    return node.strip() if platform.strip().lower() == NAME else None


def _unwrap(text: str) -> str:
    """Take off cron's heading and closing advice, which would fill a packet by themselves."""
    heading = re.match(r"Cronjob Response: .*\n\(job_id: .*\)\n-+\n\n", text)
    if not heading:
        return text
    return text[heading.end() :].rsplit("\n\nTo stop or manage this job, ", 1)[0]
