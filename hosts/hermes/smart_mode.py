"""Keeps Hermes's default, in which a model may approve a dangerous command, away from the radio."""

import functools
import importlib
import logging
from collections.abc import Callable
from typing import Any

from . import NAME, internals

log = logging.getLogger(__name__)

_REVIEW = "_smart_approve"


@functools.cache
def leave_radio_approvals_to_the_person() -> None:
    """Hermes has one approval mode for every platform and no hook into it, so its review is wrapped."""
    session_value = internals.optional("gateway.session_context", "get_session_env")
    for module in ("tools.approval_smart", "tools.approval"):
        if session_value and (review := internals.optional(module, _REVIEW)):
            setattr(importlib.import_module(module), _REVIEW, _skipped_for_the_radio(review, session_value))
            return
    log.warning("In this Hermes a model may approve a radio turn's command unasked. Set approvals.mode to manual.")


def _skipped_for_the_radio(review: Callable[..., str], session_value: Callable[[str], str]) -> Callable[..., str]:
    def decide(*args: Any, **kwargs: Any) -> str:
        return "escalate" if session_value("HERMES_SESSION_PLATFORM") == NAME else review(*args, **kwargs)

    return decide
