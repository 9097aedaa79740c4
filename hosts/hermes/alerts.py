"""A call for help from the radio, put in a chat of another platform with no model."""

import asyncio
import logging
from typing import Any

from .child import Fields

log = logging.getLogger(__name__)

# The gateway waits 30 s and may then send the all-clear, which this must not follow.
_SEND_SECONDS = 25


async def deliver(own_adapter: Any, alert: Fields) -> Fields:
    """Not by Hermes's send tool, which would attach files that the text names, and show it to the model."""
    platform, _, target = alert["to"].partition(":")
    chat, _, thread = target.rpartition(":") if platform in ("telegram", "discord") else ("", "", "")
    try:
        adapter = _siblings(own_adapter).get(platform)
        if adapter is None:
            raise LookupError("That platform is not connected.")
        sending = adapter.send(chat or target, alert["text"], metadata={"thread_id": thread} if chat else None)
        result = await asyncio.wait_for(sending, _SEND_SECONDS)
        if not result.success:
            raise ConnectionError(result.error)
    except Exception as error:
        log.error("An alert did not reach %s. %r", alert["to"], error)
        return {"delivered": False}
    return {"delivered": True}


def _siblings(adapter: Any) -> dict[str, Any]:
    """The connected adapters of this one's profile, by platform."""
    runner = adapter.gateway_runner
    profiles = getattr(runner, "_profile_adapters", {}).values()
    adapters = next((own for own in profiles if adapter in own.values()), runner.adapters)
    return {platform.value: sibling for platform, sibling in adapters.items()}
