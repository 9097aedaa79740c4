"""The parts of Hermes that the shim leans on, looked up when used because they move between releases."""

import importlib
from typing import Any

from . import NAME, GatewayError


class MissingError(GatewayError):
    def __init__(self, name: str) -> None:
        super().__init__(f"This Hermes has no {name}. Run: hermes plugins update {NAME}")


def find(module: str, path: str) -> Any:
    """Return a module's attribute; path may have dots."""
    try:
        found: Any = importlib.import_module(module)
        for name in path.split("."):
            found = getattr(found, name)
    except (ImportError, AttributeError):
        raise MissingError(f"{module}.{path}") from None
    return found


def optional(module: str, path: str) -> Any:
    try:
        return find(module, path)
    except MissingError:
        return None


def check_chat() -> None:
    """Raise MissingError unless all that a plain answer needs is there."""
    find("hermes_constants", "get_hermes_home")
    find("gateway.config", "Platform")
    for name in ("MessageEvent", "SendResult"):
        find("gateway.platforms.base", name)
    # Without either, text that Hermes takes as a command could be neither foreseen nor disarmed.
    if not optional("gateway.platforms.base", "MessageEvent.allow_gateway_control"):
        find("gateway.platforms.base", "coerce_plaintext_gateway_command")
    for method in (
        "build_source",
        "handle_message",
        "on_processing_start",
        "_mark_connected",
        "_mark_disconnected",
        "_set_fatal_error",
        "_notify_fatal_error",
    ):
        find("gateway.platforms.base", f"BasePlatformAdapter.{method}")
    # Without these a stopped request would be carried out with the next message.
    for method in ("_generate_session_key", "peek_session_id", "load_transcript", "append_to_transcript"):
        find("gateway.session", f"SessionStore.{method}")


def acts_on(event: Any) -> str:
    """The command that Hermes would run for a plain message, or the reference that it would expand, or ""."""
    # Other plugins can add kinds of reference, which the gateway cannot know.
    parse = optional("agent.context_references", "parse_context_references") if "@" in event.text else None
    if parse and (references := parse(event.text)):
        return str(references[0].raw)
    if coerce := optional("gateway.platforms.base", "coerce_plaintext_gateway_command"):
        coerce(event)
    return str(event.text) if event.get_command() else ""


def is_shutting_down(adapter: Any) -> bool:
    return bool(getattr(adapter.gateway_runner, "_draining", False))


def is_busy(adapter: Any, source: Any) -> bool:
    """Whether a message handed over now would be put aside or merged into another turn."""
    runner = adapter.gateway_runner
    if getattr(runner, "_startup_restore_in_progress", False) or is_shutting_down(adapter):
        return True
    key = runner._session_key_for_source(source) if hasattr(runner, "_session_key_for_source") else None
    return key in getattr(adapter, "_active_sessions", ()) or key in getattr(runner, "_running_agents", ())


def platform_entry() -> Any:
    """What is registered for the active profile. None while Hermes loads its plugins again."""
    get = optional("gateway.platform_registry", "platform_registry.get")
    return get(NAME) if get else None


def standing_words() -> dict[str, list[str] | None]:
    """The `standing_words` field of `connect`: absent if Hermes has no such words, null if they are unreadable."""
    read = optional("gateway.run_busy", "approval_input_words")
    if read is None:
        return {}
    try:
        return {"standing_words": [word for key in ("always", "session", "confirm_always") for word in read(key)]}
    except Exception:
        return {"standing_words": None}
