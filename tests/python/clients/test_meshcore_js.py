"""meshcore.js, the official JavaScript client, talks to our driver through the simulator."""

import contextlib
from pathlib import Path

from support import wait_for
from support.sim import EventProcess

SCRIPT = Path(__file__).with_name("meshcore_js") / "chat.js"


def test_exchanges_messages(start_sim, start_chat, cleanup):
    sim = start_sim("--radio", "meshcore")
    (person,) = sim.people
    ours = start_chat(sim.base, person)
    theirs = cleanup.enter_context(contextlib.closing(EventProcess("node", SCRIPT, person["url"], sim.base["node"])))
    wait_for(lambda: theirs.events("ready"), "meshcore.js to connect")
    assert theirs.events("ready") == [{"event": "ready", "node": person["node"], "contacts": [sim.base["node"]]}]

    print("grüezi from the hill", file=theirs.process.stdin, flush=True)
    wait_for(lambda: ours.received() and theirs.events("sent") and theirs.events("acknowledged"), "the acknowledgement")
    assert ours.received() == ["grüezi from the hill"]
    (sent,) = theirs.events("sent")
    assert sent["flood"]
    assert theirs.events("acknowledged")[0]["code"] == sent["code"]

    longest = "é" * 77 + "!"
    ours.say(longest)
    wait_for(lambda: theirs.events("received"), "the answer")
    assert theirs.events("received") == [{"event": "received", "from": sim.base["node"][:12], "text": longest}]
