"""These come last, and in this order: the final two leave OpenClaw without the other tests' accounts."""

import fcntl
import os
import signal
from pathlib import Path

import pytest
from support import wait_for
from support.hermes import NAME
from support.model import Gate, tool

INTERRUPTED = "The agent was interrupted. It may have done part. Ask again."


@pytest.fixture
def approve(person, model, mark):
    """The answer to a question that is now open."""
    model.will(tool("exec", command=f"touch {mark.name}"))
    person.say("Make the file.")
    return person.expect_question(f"touch {mark.name}")


@pytest.mark.skipif(not Path("/proc").is_dir(), reason="reads another process's variables")
def test_the_children_get_no_key_and_no_variable_meant_for_one_radio(openclaw):
    variables = Path("/proc", str(openclaw.children()[0]), "environ").read_text()
    assert "PATH=" in variables
    assert "MODEL_KEY" not in variables
    assert "MESHTASTIC_" not in variables


def test_a_child_killed_during_an_approval_denies_it_and_is_replaced(openclaw, person, approve, mark):
    for child in openclaw.children():
        os.kill(child, signal.SIGKILL)
    person.expect(INTERRUPTED)
    assert openclaw.pending() == []
    person.say(approve)
    person.expect("Nothing to approve. Not run.")
    person.ask("Back again?", "Yes, back.")
    assert not mark.exists()
    person.expect_nothing_else()


def test_a_start_that_fails_for_now_is_tried_again_without_using_up_openclaws_tries(openclaw, person):
    for child in openclaw.children():
        os.kill(child, signal.SIGKILL)
    with (openclaw.data("ridge") / "gateway.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        wait_for(lambda: "still trying: the data folder" in openclaw.log.read_text(), "a refused start")
        wait_for(lambda: len(openclaw.children()) == 3, "every account's child")
        children = set(openclaw.children())
    person.ask("Back again?", "Yes, back.")
    assert set(openclaw.children()) == children


def test_a_stricter_policy_is_not_loosened_and_one_with_no_tools_still_answers(openclaw, person, model, mark):
    openclaw.set_tools(exec={"mode": "deny"})
    model.will(tool("exec", command=f"touch {mark.name}"))
    person.ask("Make the file.", "I may not.")
    assert not mark.exists()
    openclaw.set_tools(profile="minimal")
    person.ask("Can you talk?", "That I can.")
    openclaw.set_tools()


def test_shutdown_does_not_wait_for_an_approval(openclaw, person, approve, mark):
    openclaw.process.terminate()
    # Left to itself, OpenClaw waits over five minutes.
    assert openclaw.process.wait(timeout=90) == 0
    assert openclaw.children() == []
    openclaw.start()
    person.expect(INTERRUPTED)
    assert openclaw.pending() == []
    assert not mark.exists()
    person.expect_nothing_else()


def test_a_turn_is_not_resumed_after_a_crash_and_its_history_stays(openclaw, person, model):
    person.ask("Remember the heron.", "Noted.")
    slow = Gate("Lost.")
    model.will(slow)
    person.say("Take your time.")
    wait_for(slow.reached.is_set, "the model")
    openclaw.crash_and_start()
    slow.opened.set()
    person.expect(INTERRUPTED)
    person.expect_nothing_else()
    person.ask("Which bird?", "That one.")
    assert "heron" in str(model.heard("user"))
    assert model.unscripted == []


def test_a_renamed_radio_waits_for_its_folder_and_alone_reads_the_variables(openclaw, meet, model, mark):
    person, stranger = meet("ridge"), meet("ridge")
    settings = {"url": person.sim.base["url"], "allowed_nodes": person.person["node"], "delivery": "confirmed"}
    openclaw.configure(channels={NAME: settings})
    wait_for(lambda: "an account that is gone: ridge" in openclaw.log.read_text(), "the refusal")
    assert openclaw.children() == []
    openclaw.data("ridge").rename(openclaw.data("default"))
    openclaw.wait_until_connected()
    model.will(tool("exec", command=f"touch {mark.name}"), "Nobody may approve.")
    person.say("Make the file.")
    person.expect("Nobody may approve.")
    # The rig's MESHTASTIC_APPROVERS is blank.
    assert "This node may not approve commands." in model.heard("tool")[-1]
    assert len(openclaw.children()) == 1
    stranger.say("Let me in.")
    wait_for(lambda: f"run: openclaw {NAME} nodes trust" in openclaw.log.read_text(), "a remedy to paste")


def test_removal_keeps_the_data(openclaw):
    openclaw.process.terminate()
    openclaw.process.wait(timeout=90)
    openclaw.run("plugins", "uninstall", NAME, "--force")
    assert NAME not in openclaw.config().get("channels", {})
    assert any(openclaw.data("default").iterdir())
