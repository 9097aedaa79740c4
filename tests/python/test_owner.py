"""The owner's commands in the built binary, on each family of radios and each kind of link."""

import contextlib
import json
import os
import pty
import re
import signal
import subprocess
import time

import pytest
from support import wait_for
from support.serve import Serve


class Owner:
    def __init__(self, binary, home, cleanup):
        self.binary, self.home, self.cleanup = binary, home, cleanup
        self.variables = {"HERMES_HOME": str(home)}
        self.data = home / "plugin-data" / "radio-dm-gateway"

    def run(self, *arguments, status=0):
        command = [self.binary, *arguments]
        done = subprocess.run(
            command, env=self.variables, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout if "--json" in arguments else done.stdout + done.stderr

    def start(self, *arguments, stdin=subprocess.DEVNULL):
        """Return the process, and a function that waits until it has printed a pattern."""
        screen = self.home / f"{arguments[0]}.out"
        with screen.open("w") as out:
            process = subprocess.Popen(
                [self.binary, *arguments], env=self.variables, stdin=stdin, stdout=out, stderr=out
            )
        self.cleanup.callback(process.wait)
        self.cleanup.callback(process.kill)
        return process, lambda pattern: wait_for(lambda: re.search(pattern, screen.read_text()), pattern, 60)[0]

    def status(self):
        return json.loads(self.run("status", "--json"))

    def findings(self, status=0):
        return [finding["code"] for finding in json.loads(self.run("doctor", "--json", status=status))["findings"]]


@pytest.fixture
def owner(binary, tmp_path, cleanup):
    return Owner(binary, tmp_path, cleanup)


@pytest.mark.parametrize("link", [[], ["--pty"]], ids=["tcp", "serial"])
@pytest.mark.parametrize("family", ["meshtastic", "meshcore"])
def test_from_setup_to_an_answer_and_a_pause(owner, binary, start_sim, start_chat, cleanup, family, link):
    sim = start_sim("--radio", family, *link)
    chat = start_chat(sim.people[0], sim.base)
    assert "no-url" in owner.findings(status=1)

    setup, shown = owner.start("setup", "--url", sim.base["url"], "--yes")
    chat.say(shown(r"\d{4} \d{4}"))
    assert setup.wait(60) == 0
    wait_for(chat.received, "the welcome")
    assert owner.findings() == ["not-running"]
    assert "no gateway is running" in owner.run("status", status=1)

    serve = cleanup.enter_context(contextlib.closing(Serve(binary)))
    saved = {"delivery": "confirmed", "approval_parts": 3, "notify_nodes": sim.people[0]["node"]}
    serve.connect(owner.data, url=sim.base["url"], **saved)
    chat.say("hello")
    (message,) = wait_for(lambda: serve.calls("handle_message"), "the message", 60)
    serve.call("send", node=message["node"], turn=message["turn"], text="Hello yourself.")
    wait_for(lambda: "delivered, 1/1" in owner.run("status"), "the delivery", 60)
    assert chat.received()[1:] == ["Hello yourself."]
    assert owner.findings() == []
    if family == "meshcore":
        assert f"public_key={sim.base['node']}" in owner.run("advert", "--position=-33.9, 18.4")
    else:
        assert "meshtastic.org/v/#" in owner.run("advert")
    assert owner.status()["link"]["reconnects"] == 0

    assert "free until" in owner.run("pause", "1h")
    assert owner.findings() == ["paused"]
    app = start_chat(sim.base, sim.people[0])
    time.sleep(2)  # Meshtastic refuses a text that follows the last one sooner.
    app.say("From the app.")
    wait_for(lambda: "From the app." in chat.received(), "the app to have the radio", 60)
    app.close()
    owner.run("pause", "1s")
    wait_for(lambda: owner.status()["up"], "the radio to be taken back", 60)


def test_ctrl_c_at_a_question_saves_nothing(owner, sim, cleanup):
    keyboard, terminal = pty.openpty()
    cleanup.callback(os.close, keyboard)
    cleanup.callback(os.close, terminal)
    setup, shown = owner.start("setup", stdin=terminal)
    os.write(keyboard, f"{sim.base['url']}\n".encode())
    shown("confirmed delivery")
    setup.send_signal(signal.SIGINT)
    assert setup.wait(60) == 1
    assert not (owner.home / "config.yaml").exists()


def test_a_port_that_another_gateway_holds_is_named_as_busy(owner, binary, start_sim, cleanup, tmp_path):
    url = start_sim("--pty").base["url"]
    cleanup.enter_context(contextlib.closing(Serve(binary))).connect(tmp_path / "other", url=url)
    assert "another program has the serial port" in owner.run("setup", "--url", url, "--yes", status=1)
    owner.run("setup", "--url", url, "--yes", "--offline")
    assert owner.findings(status=1) == ["port-busy"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["setup"], "--url, --delivery"),
        (["pair"], "no radio has been chosen"),
        (["pause", "25h"], "from 0 to 24h"),
        (["pause", "15"], "like 15m"),
        (["pause"], "no gateway is running"),
        (["advert", "--position", "91,0"], "not a position"),
        (["advert", "--position", "NaN,0"], "not a position"),
    ],
)
def test_what_cannot_be_done_says_why(owner, arguments, cause):
    assert cause in owner.run(*arguments, status=1)
