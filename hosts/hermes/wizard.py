"""The radio's entry in Hermes's own setup menus."""

import contextlib
import signal
import subprocess
import sys
import traceback
from pathlib import Path
from typing import Any

from . import GatewayError, binary, cli, settings


def is_configured(config: Any) -> bool:
    # The menus ask with an empty block, and offer to start the gateway only if the answer is yes.
    return bool(settings.lookup("url", config.extra or {}) or settings.lookup("url", settings.saved_extra()))


def run() -> None:
    """Run the binary's `setup`, and come back to the menu however it ends."""
    before = settings.saved_config()
    try:
        _run_setup(cli.find_binary())
    except (GatewayError, OSError) as error:
        print(error, file=sys.stderr)
    _tell_the_wizard({key: value for key, value in settings.saved_config().items() if value != before.get(key)})
    # The menu fills the screen, and would hide what was just said.
    with contextlib.suppress(EOFError):
        input("\nPress Enter to go back to Hermes. ")


def _run_setup(program: Path) -> None:
    # Ctrl-C reaches both processes, and is meant for the child.
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        subprocess.call([program, "setup"], env=settings.gateway_environment())
    except OSError as error:
        raise binary.cannot_start(program, error) from error
    finally:
        signal.signal(signal.SIGINT, previous)


def _tell_the_wizard(changed: dict[str, Any]) -> None:
    """`hermes setup` ends by saving the configuration that it read at its start, which would undo ours."""
    for frame, _ in traceback.walk_stack(None):
        if frame.f_code.co_name == "setup_gateway" and isinstance(held := frame.f_locals.get("config"), dict):
            held.update(changed)
