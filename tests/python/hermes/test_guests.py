"""What the model is sent, and what runs, in a guest's turn."""

import json

import pytest
from support.hermes import NAME
from support.model import Gate, tool

TIDES = """
    def register(ctx):
        schema = {"name": "tides", "description": "Tide times", "parameters": {"type": "object", "properties": {}}}
        ctx.register_tool(name="tides", toolset="sea", schema=schema, handler=lambda *_, **__: "High at six.")
        ctx.register_hook("pre_llm_call", lambda **_: {"context": "PRIVATE recall"})
"""


@pytest.mark.parametrize("radio", ["meshtastic", "meshcore"])
def test_a_guest_has_nothing_of_the_owners_and_only_the_listed_tools(make_station, hermes, radio):
    hermes.add_plugin(TIDES)
    (hermes.home / "memories").mkdir(exist_ok=True)
    for name in ("SOUL.md", "memories/MEMORY.md", "memories/USER.md"):
        (hermes.home / name).write_text(f"PRIVATE {name}")
    station = make_station(hermes, radio=radio)
    station.set(airtime_percent=10)
    model = station.start().model
    station.ask("PRIVATE history", "Noted.")
    assert json.dumps(model.requests).count("PRIVATE") >= 5
    station.expect_nothing_else()
    hermes.stop()
    model.requests.clear()

    station.set(guests=[station.person["node"]], guest_tools=["tides"])
    station.start().ask("I am Kim", "Hello Kim.")
    touch = {"command": f"touch {hermes.folder}/ran"}
    model.will(tool("terminal", **touch), tool("tool_call", name="terminal", arguments=touch), tool("tides"))
    station.ask("When is the tide?", "At six.")
    assert model.heard("tool") == ["There is no such tool.", "There is no such tool.", "High at six."]
    assert model.heard("user") == ["I am Kim", "When is the tide?"]
    assert [entry["function"]["name"] for entry in model.requests[-1]["tools"]] == ["tides"]
    assert "PRIVATE" not in json.dumps(model.requests)
    assert not (hermes.folder / "ran").exists()

    model.will(gate := Gate("Too late."))
    station.say("Think hard")
    assert gate.reached.wait(30)
    station.say("/stop")
    station.expect("Stopped.")
    gate.opened.set()
    station.expect_nothing_else()


def test_a_hermes_that_cannot_keep_guests_apart_gets_no_guests_message(make_station, hermes):
    hermes.hide("agent.auxiliary_client", "async_call_llm")
    station = make_station(hermes)
    station.set(guests=[station.person["node"]])
    station.start().say("Hello")
    station.expect("Not run: this agent cannot chat with guests. Try /help.")
    assert "cannot chat: This Hermes has no" in " ".join(hermes.run(NAME, "doctor").split())
    station.expect_nothing_else()
