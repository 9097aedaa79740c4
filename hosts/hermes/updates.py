"""Builds in the background for a running Hermes, which gives `connect` too little time for it."""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path

from . import NAME, GatewayError, process_state
from .build import Build, latest
from .child import Child, Fields

log = logging.getLogger(__name__)

_LOOK_SECONDS = 5

# Hermes makes a new adapter for each try, and a build outlasts several.
_running: dict[Path, asyncio.Task[bool]] = process_state.keep("builds", {})


class Updates:
    def __init__(self, data_dir: Path, after_first_build: Callable[[], None]) -> None:
        self._data_dir = data_dir
        self._after_first_build = after_first_build
        self._newer: asyncio.Task[bool] | None = None

    async def program(self) -> Path:
        """Return the build of today's source, or the previous one while that is made."""
        wanted = await asyncio.to_thread(Build, self._data_dir)
        if wanted.path.exists():
            return wanted.path
        previous = latest(self._data_dir)
        if previous is None:
            _start(wanted).add_done_callback(self._first_build_ended)
            raise GatewayError(f"{NAME} is being built and will then connect. To watch, run: hermes {NAME} build")
        try:
            self._newer = _start(wanted)
        except GatewayError as error:
            log.warning("%s Using the previous build.", error)
        return previous

    async def due(self, child: Child) -> str:
        """Wait until a newer build is ready and a restart would cut nothing off."""
        built = await asyncio.shield(self._newer) if self._newer else False
        if not built:
            await asyncio.Event().wait()
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            try:
                if not any(map(_under_way, (await child.call("status"))["nodes"])):
                    return f"{NAME} is restarting with its new build."
            except GatewayError as error:
                return str(error)

    def _first_build_ended(self, built: asyncio.Task[bool]) -> None:
        if not built.cancelled() and built.result():
            self._after_first_build()


def _under_way(node: Fields) -> bool:
    # What waits for a node that is away is on disk.
    return node["state"] in ("busy", "waiting for approval") or (node["unsent_parts"] and node["state"] != "away")


def _start(build: Build) -> asyncio.Task[bool]:
    """Start the build, or join it. The task says whether it succeeded."""
    if build.path not in _running:
        build.find_go()
        _running[build.path] = asyncio.create_task(_make(build))
    return _running[build.path]


async def _make(build: Build) -> bool:
    log.info("Building %s.", NAME)
    try:
        await build.make()
    except GatewayError as error:
        log.error("%s", error)
        return False
    finally:
        del _running[build.path]
    log.info("Built %s.", build.path)
    return True
