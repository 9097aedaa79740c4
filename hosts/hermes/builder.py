"""Builds in the background for a running Hermes, which gives `connect` too little time for it."""

import asyncio
import logging
from pathlib import Path

from . import NAME, GatewayError
from .binary import Build

log = logging.getLogger(__name__)

# Hermes makes a new adapter for each try, and a build outlasts several.
_running: dict[Path, asyncio.Task[bool]] = {}


def start(build: Build) -> asyncio.Task[bool]:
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
