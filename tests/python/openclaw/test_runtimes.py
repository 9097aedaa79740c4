"""The other ways in which OpenClaw can run an agent."""

import subprocess

from openclaw.rig import offered
from support import wait_for
from support.hermes import NAME
from support.model import Gate, tool


def test_a_runtime_whose_own_tools_cannot_be_switched_off_is_not_started(openclaw, meet):
    meet("toucher").ask("Make the file.", "This is the fallback model.")
    assert not (openclaw.workspace / "touched").exists()
    assert "cannot enforce this run's tool cap" in openclaw.log.read_text()


def test_code_mode_runs_only_when_isolated_and_then_asks_for_a_command(openclaw, meet, model, mark):
    person, command = meet("coder"), f"touch {mark.name}"
    code = f"return await exec({{command: '{command}'}})"
    model.will(tool("exec", code=code, title="Touch"))
    person.ask("Make the file.", "I cannot.")
    assert offered(model) == {"exec", "wait"}
    assert f"openclaw {NAME} setup" in model.heard("tool")[-1]

    openclaw.set_tools(codeMode={"enabled": "auto", "executor": "quickjs"})
    model.will(tool("exec", code=code, title="Touch"), "Done.")
    person.say("Try again.")
    approve = person.expect_question(command)
    assert not mark.exists()
    person.say(approve)
    person.expect("Done.")
    assert mark.exists()


def test_a_message_waits_for_a_run_that_it_did_not_start(openclaw, person, model, mark, cleanup):
    person.ask("Hello", "Hello back.")
    slow = Gate(tool("exec", command=f"touch {mark.name}"))
    model.will(slow, "For the owner.", "For the radio.")
    key = f"agent:main:{NAME}:ridge:direct:{person.person['node']}"
    owner = openclaw.spawn("agent", "--session-key", key, "--message", "Make the file.", stdout=subprocess.DEVNULL)
    cleanup.callback(owner.kill)
    wait_for(slow.reached.is_set, "the owner's run")
    person.say("And for me?")
    person.say("/ping")
    person.whole_reply()
    slow.opened.set()
    person.expect("For the radio.")
    assert "no tool may run" in model.heard("tool")[-1]
    assert not mark.exists()
