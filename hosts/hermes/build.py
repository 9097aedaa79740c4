"""Builds the binary from the plugin's own source."""

import asyncio
import contextlib
import hashlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from . import NAME, GatewayError, settings
from .binary import ROOT, SUFFIX

_FOLDER = "builds"
_NOT_SOURCE = {"bin", "dist", "docs", "hosts", "mk", "release", "tests", "testdata", "node_modules", "__pycache__"}
_NEEDS_GO = "Go 1.26 or later (https://go.dev/dl/)"


def latest(data_dir: Path) -> Path | None:
    """The last build made, whatever its source."""
    return max((data_dir / _FOLDER).glob(f"{NAME}-*"), key=lambda path: path.stat().st_mtime, default=None)


class Build:
    """The build of the source as it stands now, at `path` once it is made."""

    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / _FOLDER
        self.path = self._folder / f"{NAME}-{_source_hash()}{SUFFIX}"

    @staticmethod
    def find_go() -> str:
        go = shutil.which("go")
        if go is None:
            raise GatewayError(
                f"{NAME} is not built and there is no go on the PATH. Install {_NEEDS_GO} and run: "
                f"hermes {NAME} build. Or name a binary that you already have in the setting binary."
            )
        return go

    async def make(self) -> None:
        partial = self._folder / f"partial-{os.getpid()}"
        try:
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            await self._compile(partial)
            partial.chmod(0o700)
            partial.replace(self.path)
        except OSError as error:
            # Another process may have finished the same build first, and pruned ours.
            if not self.path.exists():
                raise GatewayError(f"{NAME} could not be built: {error}") from error
        for other in set(self._folder.iterdir()) - {self.path}:
            with contextlib.suppress(OSError):  # Windows keeps a program that is running.
                other.unlink()

    async def _compile(self, output: Path) -> None:
        process = await asyncio.create_subprocess_exec(
            *(self.find_go(), "build", "-trimpath", "-ldflags=-s -w", "-o", output, f"./cmd/{NAME}"),
            cwd=ROOT,
            env=settings.build_environment(),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        try:
            printed, _ = await process.communicate()
        finally:
            if process.returncode is None:
                process.kill()
        if process.returncode:
            said = printed.decode(errors="replace").strip()[-1000:]
            raise GatewayError(f"{NAME} could not be built. It needs {_NEEDS_GO}. go said: {said}")


def _source_hash() -> str:
    digest = hashlib.sha256()
    for path in sorted(_source_files()):
        digest.update(path.relative_to(ROOT).as_posix().encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]


def _source_files() -> Iterator[Path]:
    """Every file in Go's folders but the tests, since a package may embed a file of any kind."""
    yield from ROOT.glob("go.*")
    for folder, subfolders, names in os.walk(ROOT):
        subfolders[:] = [name for name in subfolders if name not in _NOT_SOURCE and not name.startswith(".")]
        if Path(folder) != ROOT:
            yield from (Path(folder, name) for name in names if not name.endswith("_test.go"))
