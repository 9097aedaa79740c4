"""Offers the gateway's tools to the agent. The gateway defines them, runs them and decides who may."""

import asyncio
import functools
import json
from pathlib import Path
from typing import Any

from . import NAME, GatewayError, binary, build, process_state, settings, tool_calls
from .child import Child, Fields

_DEFINITIONS = Path(__file__).with_name("tools.json")
_CALL_SECONDS = 60  # A notice may wait for a gateway that is still connecting.
# Hermes's names for the surfaces at the machine itself.
_LOCAL = {"cli", "cron", "desktop", "local", "tui"}

# The gateways that this process has connected, by data folder.
connected: dict[Path, tuple[Child, asyncio.AbstractEventLoop]] = process_state.keep("connected", {})


def register(ctx: Any) -> None:
    for tool in json.loads(_DEFINITIONS.read_text(encoding="utf-8")):
        schema = {key: tool[key] for key in ("name", "description", "parameters")}
        handler = functools.partial(_handle, tool["name"])
        ctx.register_tool(name=tool["name"], toolset="radio", schema=schema, handler=handler)


def call(name: str, arguments: Fields, platform: str = "") -> str:
    """Return the tool's JSON. This blocks, so it belongs on a worker thread."""
    data_dir = settings.data_dir()
    params = {"name": name, "arguments": arguments, "platform": platform, "data_dir": str(data_dir)}
    try:
        if live := connected.get(data_dir):
            child, loop = live
            return asyncio.run_coroutine_threadsafe(_ask(child, params), loop).result(_CALL_SECONDS)
        return asyncio.run(asyncio.wait_for(_ask_another_process(data_dir, params), _CALL_SECONDS))
    except (GatewayError, TimeoutError) as error:
        return json.dumps({"error": str(error) or f"{NAME} did not answer, though the call may have taken effect."})


def _handle(name: str, arguments: Fields, **_: Any) -> str:
    platform = tool_calls.platform()
    return call(name, arguments, "" if platform in _LOCAL else platform)


async def _ask(child: Child, params: Fields) -> str:
    return str((await child.call("call_tool", **params))["text"])


async def _ask_another_process(data_dir: Path, params: Fields) -> str:
    """A child that is never connected passes the call on or, with no gateway running, keeps a notice for the next."""
    extra = settings.saved_extra()
    program = binary.given(extra) or build.latest(data_dir)
    if program is None:
        raise GatewayError(f"No gateway is running. Run: hermes {NAME} setup")
    child = Child()
    try:
        await child.start(program, settings.gateway_environment(), {})
        return await _ask(child, params | {"settings": settings.as_json(extra)})
    finally:
        await child.stop()
