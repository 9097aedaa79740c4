"""Finds a radio-dm-gateway binary that needs no build."""

import errno
import importlib.metadata
import os
import platform
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import NAME, GatewayError, settings

ROOT = Path(__file__).resolve().parents[2]
SUFFIX = ".exe" if os.name == "nt" else ""


def given(extra: Mapping[str, Any]) -> Path | None:
    """The one that the setting `binary` names, else the one that came with the package."""
    if named := settings.lookup("binary", extra):
        found = shutil.which(Path(named).expanduser())
        if found is None:
            raise GatewayError(f"The setting binary names {named}, which is not a program that can be run.")
        return Path(found)
    shipped = ROOT / "bin" / f"{NAME}{SUFFIX}"
    return shipped if shipped.is_file() else _from_wheel()


def _from_wheel() -> Path | None:
    """An installer puts the wheel's binary with the environment's scripts, and records where that is."""
    for wheel in importlib.metadata.distributions(name=NAME, path=[str(ROOT.parent)]):
        for file in wheel.files or ():
            if file.name == f"{NAME}{SUFFIX}":
                return Path(file.locate()).resolve()
    return None


def cannot_start(program: Path, error: OSError) -> GatewayError:
    if error.errno == errno.ENOEXEC:
        machine = f"{platform.system()} {platform.machine()}"
        return GatewayError(f"{program} is for another kind of computer. Install the archive for {machine}.")
    return GatewayError(f"{program} could not be started: {error}")
