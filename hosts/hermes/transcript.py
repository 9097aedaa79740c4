"""Closes a request that got no reply. Hermes would join it to the next message, and the model would carry it out."""

from typing import Any

_CLOSING = (
    "[This request was stopped or failed before I finished. It is cancelled:"
    " I will not carry it out or continue it unless asked again. Steps already begun may have taken effect.]"
)


def close_unanswered(store: Any, source: Any, *, stopped: bool) -> None:
    """Call before a turn, so that a crash is covered too. Hermes drops a cached agent whose transcript has grown."""
    session_id = store.peek_session_id(store._generate_session_key(source))
    messages = store.load_transcript(session_id) if session_id else []
    last = next((message for message in reversed(messages) if message["role"] in ("user", "assistant")), None)
    # A stopped turn can end in half a reply, which looks like a whole one.
    if last and (stopped or last["role"] == "user" or last.get("tool_calls")):
        store.append_to_transcript(session_id, {"role": "assistant", "content": _CLOSING})
