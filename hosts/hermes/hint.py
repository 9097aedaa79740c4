"""The gateway's advice to the model, which Hermes puts in the system prompt of a radio session."""

from pathlib import Path

from . import internals, process_state, settings

_by_data_dir: dict[Path, str] = process_state.keep("hints", {})


def current() -> str:
    """The active profile's, or "" before its gateway has connected."""
    return _by_data_dir.get(settings.data_dir(), "") if _by_data_dir else ""


def publish(data_dir: Path, hint: str) -> None:
    _by_data_dir[data_dir] = hint
    if entry := internals.platform_entry():
        entry.platform_hint = hint
