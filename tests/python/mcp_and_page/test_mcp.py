"""`mcp`, as the official client uses it."""

import asyncio
import contextlib
import json
import subprocess

import pytest
import yaml
from support import REPOSITORY, wait_for
from support.mcp_client import call, connect
from support.serve import Serve

DEFINITIONS = json.loads((REPOSITORY / "hosts" / "hermes" / "tools.json").read_text())


def test_each_manifest_names_every_tool():
    hermes = yaml.safe_load((REPOSITORY / "plugin.yaml").read_text())
    openclaw = json.loads((REPOSITORY / "hosts" / "openclaw" / "openclaw.plugin.json").read_text())
    assert hermes["provides_tools"] == openclaw["contracts"]["tools"] == [tool["name"] for tool in DEFINITIONS]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_every_tool_on_a_gateway_that_starts_later(binary, start_sim, start_chat, cleanup, tmp_path, mode):
    sim = start_sim("--nodes", "800")
    person = sim.people[0]
    chat = start_chat(person, sim.base)
    serve = cleanup.enter_context(contextlib.closing(Serve(binary)))

    async def use():
        async with connect(binary, "--data-dir", tmp_path, mode=mode) as client:
            tools = (await client.list_tools()).tools
            assert {t.name: t.input_schema for t in tools} == {t["name"]: t["parameters"] for t in DEFINITIONS}
            sending = {tool.name for tool in tools if not tool.annotations.read_only_hint}
            assert sending == {"radio_send", "radio_checkin", "radio_waypoint"}
            assert "no gateway is running" in (await call(client, "radio_status"))["error"]

            node = person["node"]
            serve.connect(tmp_path, url=sim.base["url"], allowed_nodes=node, notify_nodes=node, digest_channels=0)
            chat.say("hello")
            wait_for(lambda: serve.calls("handle_message"), "the message")
            assert (await call(client, "radio_status"))["radio"]["node"] == sim.base["node"]
            nodes = await call(client, "radio_nodes", limit=5)
            assert (nodes["total"], len(nodes["items"]), nodes["next_offset"]) == (801, 5, 5)
            assert (await call(client, "radio_packets", node=node, kind="text"))["items"][0]["bytes"] == len("hello")
            digest = await call(client, "radio_digest", search="hello")
            assert (digest["items"], "untrusted" in digest["warning"]) == ([], True)
            assert "notify_nodes" in (await call(client, "radio_send", node="!0badcafe", text="No"))["error"]
            assert (await call(client, "radio_send", node=node, text="Tea at six"))["queued"]

    asyncio.run(use())
    wait_for(chat.received, "the notice")
    assert [(text["to"], text["text"]) for text in sim.sent_by(sim.base)] == [(person["node"], "Tea at six")]


@pytest.mark.parametrize("family", ["meshtastic", "meshcore"])
def test_with_a_url_it_runs_its_own_gateway(binary, start_sim, tmp_path, family):
    sim = start_sim("--radio", family)
    node, key = sim.people[0]["node"], sim.people[0]["key"]
    flags = ["--data-dir", tmp_path, "--url", sim.base["url"]]

    async def use():
        settings = {"MESHTASTIC_ALLOWED_NODES": f"{node}={key}", "MESHTASTIC_NOTIFY_NODES": node}
        async with connect(binary, *flags, **settings) as client:
            assert "digest_channels" in (await call(client, "radio_digest"))["error"]
            assert (await call(client, "radio_send", node=node, text="Tea at six"))["queued"]
            assert wait_for(lambda: sim.sent_by(sim.base), "the notice")[0]["text"] == "Tea at six"
            assert "radio-dm-gateway mcp" in run_to_end().stderr, "a second one is told who holds the folder"

    def run_to_end():
        return subprocess.run([binary, "mcp", *flags], input="", capture_output=True, text=True, timeout=120)

    asyncio.run(use())
    assert run_to_end().returncode == 0, "the folder and the radio were released"
