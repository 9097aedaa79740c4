"""Keeps Hermes's default, in which a model may approve a dangerous command, away from the radio."""

import importlib
from collections.abc import Callable
from typing import Any

from . import NAME, GatewayError, internals, process_state, settings, tool_calls

_REVIEW = "_smart_approve"
# YAML reads a bare off as false.
_MODES_WITH_NO_MODEL = ("manual", "off", "false")

_wrappers: set[Callable[..., str]] = process_state.keep("review_wrappers", set())


def leave_radio_approvals_to_the_person() -> None:
    """Raise GatewayError if a model could approve a radio turn's command."""
    if _wrap_review():
        return
    mode = (settings.saved_config().get("approvals") or {}).get("mode")
    if str(mode).strip().lower() not in _MODES_WITH_NO_MODEL:
        raise GatewayError(
            "In this Hermes a model could approve a radio turn's command unasked. Set approvals.mode to manual."
        )


def _wrap_review() -> bool:
    """Hermes has one approval mode for every platform and no hook that can overrule the model."""
    if not internals.optional("gateway.session_context", "get_session_env"):
        return False
    for module in ("tools.approval_smart", "tools.approval"):
        if review := internals.optional(module, _REVIEW):
            if review not in _wrappers:
                _wrappers.add(wrapper := _skipped_for_the_radio(review))
                setattr(importlib.import_module(module), _REVIEW, wrapper)
            return True
    return False


def _skipped_for_the_radio(review: Callable[..., str]) -> Callable[..., str]:
    def decide(*args: Any, **kwargs: Any) -> str:
        return "escalate" if tool_calls.platform() == NAME else review(*args, **kwargs)

    return decide
