"""Builds in the background for a running Hermes, which gives `connect` too little time for it."""

import asyncio
import logging
from pathlib import Path

from . import NAME, GatewayError, process_state
from .build import Build, latest
from .child import Child, Fields

log = logging.getLogger(__name__)

_LOOK_SECONDS = 5

# Hermes makes a new adapter for each try, and a build outlasts several. Each gives why it failed, or "".
_builds: dict[Path, asyncio.Task[str]] = process_state.keep("builds", {})


class Updates:
    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self._build: asyncio.Task[str] | None = None
        self._is_first = False

    async def program(self) -> Path | None:
        """Return the build of today's source or, while that is made, the previous one if there is any."""
        wanted = await asyncio.to_thread(Build, self._data_dir)
        if wanted.path.exists():
            return wanted.path
        previous = latest(self._data_dir)
        self._is_first = previous is None
        last = _builds.get(wanted.path)
        try:
            self._build = _start(wanted)
        except GatewayError as error:
            if self._is_first:
                raise
            log.warning("%s Using the previous build.", error)
        if self._is_first:
            # After a failure, Hermes's back-off paces the tries.
            if last and last.done() and not last.cancelled() and last.result():
                raise GatewayError(last.result())
            log.warning("%s is being built and will then connect. To watch, run: hermes %s build", NAME, NAME)
        return previous

    async def due(self, child: Child) -> str:
        """Wait until a newer build is ready and a restart would cut nothing off, or the first has ended."""
        failure = await asyncio.shield(self._build) if self._build else ""
        if self._is_first:
            return failure or f"{NAME} is built, and is starting."
        if failure or not self._build:
            await asyncio.Event().wait()
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            try:
                if not any(map(_under_way, (await child.call("status"))["nodes"])):
                    return f"{NAME} is restarting with its new build."
            except GatewayError as error:
                return str(error)


def _under_way(node: Fields) -> bool:
    # What waits for a node that is away is on disk.
    return node["state"] in ("busy", "waiting for approval") or (node["unsent_parts"] and node["state"] != "away")


def _start(build: Build) -> asyncio.Task[str]:
    """Start the build, or join it."""
    if build.path not in _builds or _builds[build.path].done():
        build.find_go()
        _builds[build.path] = asyncio.create_task(_make(build))
    return _builds[build.path]


async def _make(build: Build) -> str:
    log.info("Building %s.", NAME)
    try:
        await build.make()
    except GatewayError as error:
        log.error("%s", error)
        return str(error)
    log.info("Built %s.", build.path)
    return ""
