import json
import re

from support import wait_for
from support.hermes import NAME
from support.model import Gate, tool


def test_two_kinds_of_radio_answer_at_once_in_sessions_of_their_own(openclaw, meet, model):
    first, second = meet("ridge"), meet("valley")
    slow = Gate("Dry on the ridge.")
    model.will(slow)
    first.say("Weather on the ridge?")
    wait_for(slow.reached.is_set, "the model")
    second.ask("Weather in the valley?", "Fog in the valley.")
    assert "ridge?" not in str(model.heard("user"))
    assert "bytes" in model.heard("system")[0].partition("LoRa")[2]
    slow.opened.set()
    first.expect("Dry on the ridge.")
    first.expect_nothing_else()
    second.expect_nothing_else()

    assert len(openclaw.children()) == 3
    for account, person in (("ridge", first), ("valley", second)):
        assert person.person["node"] in (openclaw.data(account) / "nodes.json").read_text()
    sessions = {session["key"] for session in json.loads(openclaw.run("sessions", "--json").stdout)["sessions"]}
    assert f"agent:main:{NAME}:ridge:direct:{first.person['node']}" in sessions
    assert "agent:main:main" not in sessions


def test_the_line_on_the_link_is_runtime_context_for_one_turn(person, model):
    person.ask("First?", "One.")
    system = model.heard("system")
    person.ask("Second?", "Two.")
    *said, runtime = model.heard("user")
    assert re.search(r"BEGIN_OPENCLAW_INTERNAL_CONTEXT.*The radio link now.*Up to \d+ bytes", runtime)
    assert "Second?" in said[-1]
    assert "bytes" not in str(said)
    assert model.heard("system") == system


def test_only_the_final_text_is_sent(openclaw, person, model):
    (openclaw.workspace / "gate.txt").write_text("The gate code is 4711.")
    model.will(tool("read", said="Let me look.", path="gate.txt"), "It is 4711.")
    person.say("Gate code?\u2028Quickly.")
    person.expect("It is 4711.")
    assert "4711" in model.heard("tool")[-1]
    person.expect_nothing_else()


def test_a_reply_longer_than_a_line_is_cut_and_not_lost(person, model):
    model.will(" ".join(f"雨{number}" for number in range(120_000)))
    person.say("Tell me everything.")
    reply = person.whole_reply()
    assert reply.startswith("1/4 雨0 雨1 ")
    assert reply.endswith("/more [cut]")


def test_a_failed_model_is_reported_once(person, model):
    model.will(400)
    person.say("Anyone there?")
    assert re.search("fail|error|wrong", person.whole_reply(), re.IGNORECASE)
    person.expect_nothing_else()


def test_new_discards_the_history(person, model):
    person.ask("Remember the heron.", "Noted.")
    person.ask("Which bird?", "That one.")
    assert "heron" in str(model.heard("user"))
    person.say("/new")
    person.say(person.expect_like(r"/new discards history\. (/approve(?: \d+)?) or .*")[1])
    person.expect_like(".*New session.*")
    person.ask("Which bird now?", "No idea.")
    assert "heron" not in str(model.heard("user"))
    person.expect_nothing_else()


def test_stop_ends_the_turn(person, model):
    slow = Gate("Too late.")
    model.will(slow)
    person.say("Think hard.")
    wait_for(slow.reached.is_set, "the model")
    person.say("/stop")
    person.expect("Stopped.")
    person.ask("Still there?", "Yes, here.")
    slow.opened.set()
    person.expect_nothing_else()


def test_a_command_that_openclaw_withholds_or_lacks_never_reaches_the_model(person):
    person.say("/whoami")
    person.expect("This agent has no /whoami.")
    person.say("/undo")
    person.expect("This agent has no /undo.")
    person.expect_nothing_else()


def test_the_command_line_reaches_the_binary_of_one_account(openclaw, meshes):
    listed = openclaw.run(NAME, "--account", "valley", "nodes", "--json").stdout
    assert len(json.loads(listed)["nodes"]) == len(meshes["valley"].people)
    assert "ridge, valley, trusting" in openclaw.run(NAME, "nodes", status=1).stderr
    assert f"Usage: {NAME} <command>" in openclaw.run(NAME, "--help").stdout
