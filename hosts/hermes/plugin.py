"""What the plugin adds to Hermes. Every Hermes process loads this, so it starts nothing."""

import logging
from typing import Any

from . import NAME, agent_run, agent_tools, cli, hint, internals, notices, reimport, tool_calls, wizard

log = logging.getLogger(__name__)


def register(ctx: Any) -> None:
    ctx.register_platform(
        name=NAME,
        label="Radio DM gateway",
        adapter_factory=_make_adapter,
        check_fn=_can_chat,
        is_connected=wizard.is_configured,
        setup_fn=wizard.run,
        platform_hint=hint.current(),
        allow_update_command=False,
        **notices.platform_fields(),
    )
    agent_tools.register(ctx)
    ctx.register_cli_command(NAME, "Build, set up and inspect the radio gateway", cli.add_arguments, cli.run)
    ctx.register_hook("subagent_start", tool_calls.note_subagent)
    ctx.register_hook("pre_llm_call", agent_run.before_the_model)
    ctx.register_hook("post_api_request", agent_run.after_a_response)
    ctx.register_hook("api_request_error", agent_run.after_an_error)
    # Without the middleware no command can be vouched for, and each approval is denied.
    if hasattr(ctx, "register_middleware"):
        ctx.register_middleware("tool_execution", tool_calls.track)


def _can_chat() -> bool:
    try:
        internals.check_chat()
    except internals.MissingError as error:
        log.error("The radio cannot be used. %s", error)
        return False
    return True


def _make_adapter(config: Any) -> Any:
    if reimport.if_updated() and (entry := internals.platform_entry()):
        return entry.adapter_factory(config)
    from .adapter import RadioAdapter

    return RadioAdapter(config)
