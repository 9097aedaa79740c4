"""Later releases import every plugin again when one is installed or enabled, and keep the running adapters."""

import json
import re

import pytest
from support import wait_for
from support.model import tool

# Loads the plugins again when the test asks. On 0.19.0 it first adds what later releases have for that.
RELOADER = """
import importlib.util, sys, threading, time, types
from hermes_cli import plugins
from hermes_constants import get_hermes_home

if "gateway.control_socket" not in sys.modules and not importlib.util.find_spec("gateway.control_socket"):
    def discover_afresh(force=False, discover=plugins.discover_plugins):
        for name in [name for name in list(sys.modules) if force and ".radio_dm_gateway" in name]:
            del sys.modules[name]
        discover(force=force)

    plugins.discover_plugins = discover_afresh
    sys.modules["gateway.control_socket"] = types.SimpleNamespace(reload_gateway_plugins=discover_afresh)

def reload_when(asked):
    while not asked.exists():
        time.sleep(0.05)
    taken = asked.rename(asked.with_name("reloading"))
    plugins.discover_plugins(force=True)
    taken.rename(asked.with_name("reloaded"))

def register(ctx):
    if "gateway" in sys.argv:
        threading.Thread(target=reload_when, args=[get_hermes_home() / "reload"], daemon=True).start()
"""


@pytest.fixture
def reload_plugins(hermes):
    hermes.add_plugin(RELOADER)

    def reload():
        (hermes.home / "reload").touch()
        wait_for((hermes.home / "reloaded").exists, "the plugins to be loaded again")
        (hermes.home / "reloaded").unlink()

    return reload


def test_with_default_settings_a_command_is_approved_before_and_after(make_station, hermes, victim, reload_plugins):
    station = make_station(hermes, "timed")
    station.use_defaults()
    station.start().ask("Is the pass open?", "Yes, since noon.")
    for name in ("before", "after"):
        folder = victim(name)
        station.model.will(tool("terminal", command=f"rm -r {name}"), f"Deleted {name}.")
        station.say(f"Delete {name}")
        approval = station.expect_question(f"rm -r {name}")
        assert folder.exists()
        station.say(approval)
        station.expect(f"Deleted {name}.")
        assert not folder.exists()
        reload_plugins()
    station.expect_nothing_else()


def test_a_new_session_has_the_hint_and_the_tools(make_station, hermes, reload_plugins):
    hermes.configure(tools={"tool_search": {"enabled": "off"}})
    station = make_station(hermes).start()
    reload_plugins()
    station.model.will(tool("radio_status"))
    station.ask("How is the link?", "Good.")
    assert re.search(r"\d+ bytes", station.model.heard("system")[0])
    assert json.loads(station.model.heard("tool")[-1])["allowed_nodes"][0]["state"] == "busy"
    station.expect_nothing_else()


def test_an_open_question_can_still_be_answered(make_station, hermes, victim, reload_plugins):
    folder = victim("old")
    station = make_station(hermes).start()
    station.model.will(tool("terminal", command="rm -r old"), "Deleted.")
    station.say("Tidy up")
    approval = station.expect_question("rm -r old")
    reload_plugins()
    station.say(approval)
    station.expect("Deleted.")
    assert not folder.exists()
    station.expect_nothing_else()


def test_a_new_adapter_comes_from_the_updated_shim(make_station, hermes):
    hermes.add_plugin(RELOADER)
    station = make_station(hermes).start()
    with (hermes.plugin / "hosts" / "hermes" / "adapter.py").open("a") as source:
        source.write('log.warning("The updated shim is loaded.")\n')
    child = hermes.child()
    child.kill()
    wait_for(lambda: hermes.child() not in (None, child), "a new child")
    assert "The updated shim is loaded." in hermes.log()
    hermes.wait_until("connected")
    station.ask("Still there?", "I am back.")
    station.expect_nothing_else()
