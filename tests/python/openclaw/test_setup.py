"""`setup` and `doctor` as OpenClaw runs them, on an install of their own."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from support import wait_for
from support.hermes import NAME


@pytest.fixture
def fresh(bare, tarball):
    # setup runs the openclaw that is on the path.
    bare.variables["PATH"] = f"{Path(os.environ['OPENCLAW_UNDER_TEST']).parent}:{os.environ['PATH']}"
    bare.install(tarball)
    return bare


def findings(openclaw, binary, *flags):
    done = subprocess.run(
        [binary, "doctor", "--json", *flags], env=openclaw.variables, capture_output=True, check=False
    )
    return [finding["code"] for finding in json.loads(done.stdout)["findings"]]


def test_setup_pairs_a_node_and_then_follows_a_running_openclaw(fresh, binary, model, start_sim, start_chat, cleanup):
    sim, screen = start_sim("--radio", "meshcore"), fresh.workspace / "setup.out"
    chat = start_chat(sim.people[0], sim.base)
    assert findings(fresh, binary) == ["no-url", "code-mode"]

    def setup(*flags, prompt):
        with screen.open("w") as out:
            process = fresh.spawn(NAME, "setup", "--yes", *flags, stdout=out, stderr=out)
        cleanup.callback(process.kill)
        wait_for(lambda: re.search(prompt, screen.read_text()) or process.poll() is not None, prompt, 300)
        assert process.poll() is None, screen.read_text()
        chat.say(re.search(prompt, screen.read_text())[0])
        assert process.wait(300) == 0, screen.read_text()

    before = fresh.config()
    setup("--url", sim.base["url"], prompt=r"\d{4} \d{4}")
    assert fresh.config()["channels"][NAME] == {
        "url": sim.base["url"],
        "delivery": "confirmed",
        "approval_parts": 3,
        "notify_nodes": [sim.people[0]["node"]],
    }
    assert fresh.config()["gateway"] == before["gateway"]
    assert fresh.config()["tools"] == before["tools"] | {"codeMode": {"enabled": "auto", "executor": "quickjs"}}
    assert findings(fresh, binary) == ["not-running"]

    fresh.start()
    model.will("Hello from the agent.")
    setup("--notices", prompt="any direct message")
    wait_for(lambda: "Hello from the agent." in chat.received(), "the answer")
    assert fresh.config()["channels"][NAME]["notify_nodes"] == [sim.people[0]["node"]]
    assert findings(fresh, binary) == []


def test_a_second_radio_is_added_beside_one_that_openclaw_must_resolve(fresh, binary, sim):
    fresh.variables["ROOF"] = "127.0.0.1:1"
    first = {"url": "tcp://${ROOF}", "allowed_nodes": ["!aabbccdd"]}
    fresh.configure(channels={NAME: first})
    flags = ["--url", sim.base["url"], "--allow", sim.people[0]["node"], "--yes", "--wait", "0"]
    fresh.run(NAME, "--account", "barn", "setup", *flags)
    barn = {
        "url": sim.base["url"],
        "allowed_nodes": [sim.people[0]["node"]],
        "notify_nodes": [sim.people[0]["node"]],
        "delivery": "confirmed",
        "approval_parts": 3,
    }
    assert fresh.config()["channels"][NAME] == {"accounts": {"default": first, "barn": barn}}
    assert (fresh.data("barn") / "gateway.lock").exists()
    assert findings(fresh, binary, "--account", "default") == ["unreachable"]
