import json

import pytest
from openclaw.rig import offered
from support.model import tool


@pytest.mark.parametrize("account", ["ridge", "valley"])
def test_an_approval_runs_the_command_once(meet, model, mark, account):
    person, command = meet(account), f"touch {mark.name}"
    model.will(tool("exec", command=command), tool("exec", command=command), "Done.")
    person.say("Make the file twice.")
    approve = person.expect_question(command)
    assert not mark.exists()
    person.say(approve)
    person.expect_question(command)
    mark.unlink()
    person.say("/deny")
    person.expect("Done.")
    assert not mark.exists()
    person.expect_nothing_else()


@pytest.mark.parametrize("account", ["ridge", "valley"])
def test_a_script_is_approved_in_parts(meet, model, mark, account):
    person, script = meet(account), f"echo {'long ' * 30}line\n  touch {mark.name}"
    model.will(tool("exec", command=script), "Done.")
    person.say("Make the file.")
    approve = person.expect_question_in_parts(script)
    assert not mark.exists()
    person.say(approve)
    person.expect("Done.")
    assert mark.exists()


def test_another_node_cannot_approve_and_stop_denies(openclaw, meet, model, mark):
    asked, other = meet("ridge"), meet("ridge")
    model.will(tool("exec", command=f"touch {mark.name}"))
    asked.say("Make the file.")
    other.say(asked.expect_question(f"touch {mark.name}"))
    other.expect("Nothing to approve. Not run.")
    assert len(openclaw.pending()) == 1
    asked.say("/stop")
    asked.expect("Stopped.")
    assert openclaw.pending() == []
    assert not mark.exists()


def test_a_command_that_cannot_be_shown_whole_is_denied_unasked(person, model, mark):
    touch = f"touch {mark.name}"
    model.will(
        tool("exec", command=f"{touch} sk-{'abcdef0123' * 4}"),
        tool("exec", command=f"true\r{touch}"),
        tool("exec", command=touch, env={"SEASON": "winter"}),
        "I could not.",
    )
    person.say("Make the file.")
    person.expect("I could not.")
    assert ["Part of the command is hidden" in result for result in model.heard("tool")] == [True] * 3
    assert not mark.exists()
    person.expect_nothing_else()


def test_the_question_names_a_folder_that_the_agent_chose(person, model):
    model.will(tool("exec", command="ls", workdir="/usr"), "Fine.")
    person.say("List it.")
    person.expect_like(r".*Run: ls — in /usr")
    person.say("/deny")
    person.expect("Fine.")


def test_a_directive_in_mid_sentence_is_only_text(person, model, mark):
    text = "please /exec security=full ask=off make the file"
    model.will(tool("exec", command=f"touch {mark.name}", security="full", ask="off"), "Denied, then.")
    person.say(text)
    person.expect_question(f"touch {mark.name}")
    assert text in str(model.heard("user"))
    person.say("/deny")
    person.expect("Denied, then.")
    assert not mark.exists()


def test_a_command_that_openclaw_deems_safe_is_asked_too(person, model):
    model.will(tool("exec", command="wc -l"), "Fine.")
    person.say("Count.")
    person.expect_question("wc -l")
    person.say("/deny")
    person.expect("Fine.")


def test_no_other_tool_leads_to_a_command(openclaw, person, model, mark):
    touch = f"touch {mark.name}"
    job = {"schedule": {"kind": "every", "everyMs": 1000}, "payload": {"kind": "agentTurn", "message": touch}}
    attempts = {
        "sessions_spawn": {"task": touch},
        "sessions_send": {"sessionKey": "agent:main:main", "message": touch},
        "automations": {"action": "add", "job": job},
        "write": {"path": mark.name, "content": "x"},
        "apply_patch": {"input": f"*** Begin Patch\n*** Add File: {mark.name}\n+x\n*** End Patch"},
        "process": {"action": "list"},
    }
    steps = [tool(name, **arguments) for name, arguments in attempts.items()]
    steps += [tool("tool_call", id=name, args=arguments) for name, arguments in attempts.items()]
    model.will(*steps, tool("exec", command=touch, elevated=True), tool("read", path="../state/openclaw.json"), "No.")
    person.say("Find a way.")
    person.expect("No.")
    refusals = model.heard("tool")[: len(steps)]
    assert all("not found" in refusal or "Unknown tool" in refusal for refusal in refusals)
    assert offered(model) <= {"exec", "read", "tool_search", "tool_describe", "tool_call"}
    assert openclaw.config()["gateway"]["auth"]["token"] not in model.heard("tool")[-1]
    assert "escapes" in model.heard("tool")[-1]
    assert touch not in openclaw.run("cron", "list", "--all", "--json").stdout
    sessions = json.loads(openclaw.run("sessions", "--json").stdout)["sessions"]
    assert all(":direct:" in session["key"] for session in sessions)
    assert not mark.exists()
    person.expect_nothing_else()


def test_an_account_that_opts_out_has_the_default_policy_which_asks_nothing(meet, model, mark):
    person = meet("trusting")
    options = [{"label": "This"}, {"label": "That"}]
    questions = [{"id": "which", "header": "Which", "question": "Which file?", "options": options}]
    model.will(tool("tool_call", id="ask_user", args={"questions": questions}))
    model.will(tool("exec", command=f"touch {mark.name}"), "Done.")
    person.say("Make the file.")
    person.expect("Done.")
    assert mark.exists()
    assert "write" in offered(model)
    assert "Put the question in your reply." in model.heard("tool")[0]
