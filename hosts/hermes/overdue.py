"""Cron results that fell due while the radio was down, a file each. Hermes would not offer them again."""

import json
import logging
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from . import GatewayError

log = logging.getLogger(__name__)

_VERSION = 1
_LIMIT = 100
_LATE_SECONDS = 60


class Overdue:
    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / "overdue"

    def add(self, node: str, text: str) -> None:
        if len(self._files()) >= _LIMIT:
            raise GatewayError(f"The radio is not connected, and {_LIMIT} results already wait for it.")
        try:
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            descriptor, name = tempfile.mkstemp(prefix=f"{time.time_ns():020}-", dir=self._folder)
            try:
                with os.fdopen(descriptor, "w") as file:
                    json.dump({"version": _VERSION, "due": time.time(), "node": node, "text": text}, file)
                    file.flush()
                    os.fsync(descriptor)
                Path(name).replace(f"{name}.json")
            finally:
                Path(name).unlink(missing_ok=True)
        except OSError as error:
            raise GatewayError(f"The radio is not connected, and the result could not be kept: {error}") from error

    def oldest_first(self) -> Iterator[tuple[Path, str, str]]:
        """Yield each one's file, node and text. The text of a late one says when it was due."""
        for path in self._files():
            try:
                kept = json.loads(path.read_bytes())
                if kept["version"] != _VERSION:
                    raise ValueError("it is from a later release")
                late = abs(time.time() - kept["due"]) > _LATE_SECONDS
                mark = time.strftime("(due %b %d %H:%M) ", time.localtime(kept["due"])) if late else ""
                node, text = kept["node"], mark + kept["text"]
            except (OSError, ValueError, KeyError, TypeError) as error:
                log.warning("%s cannot be read, and is left as it is: %s", path, error)
                continue
            yield path, node, text

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob("*.json"))
