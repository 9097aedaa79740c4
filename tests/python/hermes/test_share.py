"""The radios' official clients share the base radio while Hermes answers over it."""

import contextlib
import json
import socket

import pytest
from support import REPOSITORY, wait_for
from support.clients import OFFICIAL_CLIENTS
from support.hermes import NAME
from support.sim import EventProcess

SCRIPTS = {"meshtastic": "meshtastic.js", "meshcore": "chat.js"}


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


@pytest.mark.parametrize("radio", SCRIPTS)
def test_apps_list_send_and_receive_while_hermes_answers(radio, make_station, hermes, start_chat, cleanup):
    station = make_station(hermes, radio=radio, people=2)
    address = free_address()
    station.set(share=address)
    station.start()
    sim, shared = station.sim, {"url": f"tcp://{address}"}
    friend = start_chat(sim.people[1], sim.base)
    script = REPOSITORY / "tests/python/clients/meshcore_js" / SCRIPTS[radio]

    def opened(client):
        return cleanup.enter_context(contextlib.closing(client))

    pythons = [opened(OFFICIAL_CLIENTS[radio](shared, sim.people[1])) for _ in range(2)]
    scripts = [opened(EventProcess("node", script, shared["url"], sim.people[1]["node"])) for _ in range(2)]
    wait_for(lambda: all(app.events("ready") for app in scripts), "the handshakes")
    for listed in [app.nodes() for app in pythons] + [app.events("ready")[0]["contacts"] for app in scripts]:
        assert set(listed) >= {person["node"] for person in sim.people}

    # These lengths are never doubted on MeshCore.
    station.model.will("Only for you.")
    station.say("Any news?")
    pythons[0].say("by Python")
    print("by a script", file=scripts[0].process.stdin, flush=True)
    wait_for(lambda: "Only for you." in station.chat.received(), "Hermes's answer")
    wait_for(lambda: sorted(friend.received()) == ["by Python", "by a script"], "the apps' texts")
    wait_for(lambda: scripts[0].events("acknowledged"), "the receipt")
    friend.say("to all apps")

    def inboxes():
        return [app.received() for app in pythons] + [[e["text"] for e in app.events("received")] for app in scripts]

    wait_for(lambda: all(inboxes()), "each app's copy")
    assert inboxes() == [["to all apps"]] * 4
    assert scripts[1].events("acknowledged") == []
    status = json.loads(hermes.run(NAME, "status", "--json"))
    assert (status["share"]["clients"], status["share"]["texts"]) == (4, 2)
    assert station.model.unscripted == []
