"""What the Python tests share."""

import time
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[3]


def wait_for(condition, what, seconds=120):
    """Return the first true value of condition(). The deadline allows for a loaded machine."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.05)
    return value
