"""Answers a guest with Hermes's model and nothing else of Hermes's: no session, memory, context file or skill."""

import asyncio
import json
from typing import Any

from . import GatewayError, internals, settings
from .child import Fields

_MOST_ROUNDS = 8
_MODEL_SECONDS = 300


def roles() -> Fields:
    """The fields of `connect` that say whether guests can be kept apart."""
    try:
        _check()
    except GatewayError as error:
        return {"why_no_roles": str(error)}
    return {"roles": True}


def _check() -> Any:
    model = settings.saved_config().get("model")
    provider = str(model.get("provider") or "") if isinstance(model, dict) else ""
    if "acp" in provider.lower():
        raise GatewayError(f"Hermes's provider, {provider}, is an agent with tools of its own.")
    return internals.find("agent.auxiliary_client", "async_call_llm")


async def answer(params: Fields) -> str:
    guest, ask_model = params["guest"], _check()
    messages = [{"role": "system", "content": f"{guest['prompt']} {params['context']}"}]
    for said in guest["history"]:
        messages += [{"role": "user", "content": said["text"]}, {"role": "assistant", "content": said["reply"]}]
    messages.append({"role": "user", "content": params["text"]})
    tools = await asyncio.to_thread(_definitions, guest["tools"])
    offered = {tool["function"]["name"] for tool in tools}
    for _ in range(_MOST_ROUNDS):
        response = await ask_model(task=None, messages=messages, tools=tools or None, timeout=_MODEL_SECONDS)
        message = response.choices[0].message
        if not getattr(message, "tool_calls", None):
            return str(message.content or "")
        calls = [(call.id, call.function.name, call.function.arguments) for call in message.tool_calls]
        asked: Any = [{"id": i, "type": "function", "function": {"name": n, "arguments": a}} for i, n, a in calls]
        messages.append({"role": "assistant", "content": message.content or "", "tool_calls": asked})
        for call_id, name, arguments in calls:
            result = await asyncio.to_thread(_run, name, arguments) if name in offered else "There is no such tool."
            messages.append({"role": "tool", "tool_call_id": call_id, "content": result})
    raise GatewayError("The model kept calling tools.")


def _definitions(names: list[str]) -> list[Fields]:
    if not names:
        return []
    internals.find("model_tools", "handle_function_call")  # Importing it registers Hermes's own tools.
    return list(internals.find("tools.registry", "registry.get_definitions")(set(names), quiet=True))


def _run(name: str, arguments: str) -> str:
    return str(internals.find("model_tools", "handle_function_call")(name, json.loads(arguments or "{}")))
