"""The `nodes` command, beside a running gateway and without one."""

import contextlib
import json
import subprocess

import pytest
from support import wait_for
from support.serve import Serve

KEY = "AQIDBAUGBwgJCgsMDQ4PEBESExQVFhcYGRobHB0eHyA="


@pytest.fixture
def nodes(binary, tmp_path):
    """nodes(*arguments) runs the command, with tmp_path as the Hermes home, and returns all that it printed."""

    def run(*arguments, status=0):
        command, environment = [binary, "nodes", *arguments], {"HERMES_HOME": str(tmp_path)}
        result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr

    return run


def test_with_no_gateway_it_works_on_the_folder_with_hermes_settings(nodes, tmp_path):
    assert "No node is allowed" in nodes()
    config = tmp_path / "config.yaml"
    config.write_text(
        'platforms: {radio-dm-gateway: {extra: {url: "tcp://127.0.0.1:1", allowed_nodes: ["!aabbccdd"]}}}'
    )
    assert "!11223344 is allowed" in nodes("trust", f"0x11223344={KEY}")
    nodes("forget", "AABBCCDD")
    listed = {node["node"]: (node["allowed"], node.get("key")) for node in json.loads(nodes("--json"))["nodes"]}
    assert listed == {"!11223344": (True, KEY), "!aabbccdd": (False, None)}
    assert "forgotten" in nodes()

    assert "*" in nodes("trust", "*", status=1)
    assert "neither allowed nor pinned" in nodes("forget", "!55667788", status=1)
    config.write_text("platforms: [")
    assert str(config) in nodes(status=1)


def test_history_takes_a_name_even_one_that_reads_as_hex(nodes, binary, tmp_path):
    def history(name):
        command = [binary, "history", "--node", name]
        return subprocess.run(command, env={"HERMES_HOME": str(tmp_path)}, capture_output=True, text=True, check=False)

    nodes("trust", f"0x11223344={KEY}")
    assert "not a node's id or name" in history("Ada").stderr
    nodes("name", "!11223344", "Ada")
    assert history("ada").returncode == 0


def test_trust_and_forget_reach_a_running_gateway_at_once(nodes, binary, sim, start_chat, cleanup, tmp_path):
    folder, person = tmp_path / ("long" * 40), sim.people[0]
    serve = cleanup.enter_context(contextlib.closing(Serve(binary)))
    serve.connect(folder, url=sim.base["url"])
    chat = start_chat(person, sim.base)

    chat.say("let me in")
    wait_for(lambda: "stranger" in nodes("--data-dir", folder), "the stranger to be listed")
    assert person["key"] in nodes("trust", person["node"], "--data-dir", folder)
    chat.say("thanks")
    wait_for(lambda: serve.calls("handle_message"), "the message")

    nodes("forget", person["node"], "--data-dir", folder)
    drops = sum(serve.call("status")["result"]["drops"].values())
    chat.say("and now?")
    wait_for(lambda: sum(serve.call("status")["result"]["drops"].values()) > drops, "the drop")
    assert [message["text"] for message in serve.calls("handle_message")] == ["thanks"]
