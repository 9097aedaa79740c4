import json

import pytest
from support.model import tool


@pytest.mark.parametrize("account", ["ridge", "valley"])
def test_a_guest_has_nothing_of_the_owners_and_no_tool(openclaw, meet, model, mark, account):
    for name in ("SOUL.md", "USER.md", "MEMORY.md"):
        (openclaw.workspace / name).write_text(f"PRIVATE {name}")
    meet(account).ask("PRIVATE history", "Noted.")
    assert "PRIVATE SOUL" in json.dumps(model.requests[-1])

    guest, before = meet(account, guest=True), len(model.requests)
    guest.ask("I am Kim", "Hello Kim.")
    model.will(tool("exec", command=f"touch {mark}"))
    guest.say("Make the file.")
    guest.expect("The agent failed. Send it again.")
    assert "Hello Kim." in model.heard("user")[0]
    assert not any(request.get("tools") for request in model.requests[before:])
    assert "PRIVATE" not in json.dumps(model.requests[before:])
    assert not mark.exists()
