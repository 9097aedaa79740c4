"""Brings in an updated shim. Restarting one profile of a shared gateway makes new adapters from the old modules."""

from pathlib import Path

from . import internals


def _stamps() -> dict[Path, int]:
    return {path: path.stat().st_ctime_ns for path in Path(__file__).parent.glob("*.py")}


_imported = _stamps()


def if_updated() -> bool:
    """Have Hermes load the profile's plugins again, as it does when one is enabled. Return whether it did."""
    global _imported
    before, _imported = _imported, _stamps()
    if before == _imported or not internals.optional("gateway.control_socket", "reload_gateway_plugins"):
        return False
    internals.find("hermes_cli.plugins", "discover_plugins")(force=True)
    return True
