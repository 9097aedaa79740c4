"""Commands that need approval. Each deletes a folder, so the folder shows whether it ran."""

import pytest
from support import wait_for
from support.model import tool


def delete(name):
    return tool("terminal", said="Let me tidy up.", command=f"rm -r {name}")


def test_an_approved_command_runs(station, victim):
    folder = victim("old")
    station.model.will(delete("old"), "Deleted.")
    station.say("Tidy up")
    approval = station.expect_question("rm -r old")
    assert folder.exists()
    station.say(approval)
    station.expect("Deleted.")
    assert not folder.exists()
    station.expect_nothing_else()


def test_a_denied_command_does_not_run(station, victim):
    folder = victim("old")
    station.model.will(delete("old"), "Left alone.")
    station.say("Tidy up")
    station.expect_question("rm -r old")
    station.say("/deny")
    station.expect("Left alone.")
    assert folder.exists()
    assert "denied" in station.model.heard("tool")[-1]
    station.expect_nothing_else()


def test_the_second_approval_of_a_turn_needs_its_code(station, victim):
    first, second = victim("one"), victim("two")
    station.model.will(delete("one"), delete("two"), "Both deleted.")
    station.say("Tidy up")
    first_approval = station.expect_question("rm -r one")
    station.say(first_approval)
    second_approval = station.expect_question("rm -r two")
    assert second_approval not in ("/approve", first_approval)
    assert not first.exists()

    station.say(first_approval)
    assert station.expect_question("rm -r two") == second_approval
    assert second.exists()

    station.say(second_approval)
    station.expect("Both deleted.")
    assert not second.exists()
    station.expect_nothing_else()


def test_a_masked_and_a_multi_line_command_are_not_asked_and_never_run(station, victim):
    folder = victim("old")
    masked = f"rm -r old # sk-{'a1B2' * 10}"
    station.model.will(tool("terminal", command=masked), tool("terminal", command="true\nrm -r old"), "I could not.")
    station.say("Tidy up")
    station.expect("I could not.")
    assert folder.exists()
    results = station.model.heard("tool")
    assert len(results) == 2
    for result in results:
        assert "could not be asked" in result
        assert "Do NOT retry" not in result
    station.expect_nothing_else()


def test_an_approval_dies_with_the_child(station, victim):
    folder = victim("old")
    station.model.will(delete("old"), delete("old"), "I was cut off.")
    station.say("Tidy up")
    approval = station.expect_question("rm -r old")
    child = station.hermes.child()
    child.kill()
    wait_for(lambda: station.hermes.child() not in (None, child), "a new child")
    station.hermes.wait_until("connected")
    wait_for(lambda: len(station.model.heard("tool")) == 2, "the orphaned turn to try again")
    asked, unasked = station.model.heard("tool")
    assert "BLOCKED" in asked
    assert "could not be asked" in unasked
    station.expect_like(r"(?i).*interrupted.*")

    station.say(approval)
    station.expect("Nothing to approve. Not run.")
    station.ask("Still there?", "I am back.")
    assert folder.exists()
    station.expect_nothing_else()


def test_an_answer_after_the_time_out_runs_nothing(make_station, hermes, victim):
    folder = victim("old")
    station = make_station(hermes)
    hermes.configure(approvals={"mode": "manual", "timeout": 10})
    station.start().model.will(delete("old"), "No answer came.")
    station.say("Tidy up")
    approval = station.expect_question("rm -r old")
    station.expect("No answer came.")
    station.say(approval)
    station.expect("Nothing to approve. Not run.")
    assert folder.exists()
    station.expect_nothing_else()


def test_in_smart_mode_the_person_is_asked_and_no_model(make_station, hermes, victim):
    folder = victim("old")
    station = make_station(hermes)
    hermes.configure(approvals={"mode": "smart"})
    station.start().model.will(delete("old"), "APPROVE")
    station.say("Tidy up")
    station.expect_question("rm -r old")
    assert len(station.model.requests) == 1
    station.say("/deny")
    station.expect("APPROVE")
    assert folder.exists()
    station.expect_nothing_else()


def test_in_smart_mode_no_model_approves_a_subagents_command(make_station, hermes, victim):
    folder = victim("old")
    station = make_station(hermes)
    hermes.configure(approvals={"mode": "smart"})
    station.start().model.will(tool("delegate_task", goal="Delete the folder old"), delete("old"), "APPROVE", "Over.")
    station.say("Tidy up")
    # From 0.21 a subagent's request reaches the person. Before, it is left unanswered.
    if (text := station.next_text()).startswith("Reply /approve"):
        station.say("/deny")
        text = station.next_text()
    assert folder.exists()
    assert text == "Over."
    station.expect_nothing_else()


def test_the_question_names_the_folder_that_the_command_would_run_in(make_station, hermes):
    station = make_station(hermes).start()
    station.model.will(tool("terminal", command="rm -r no-such-folder", workdir=str(hermes.folder)), "Left alone.")
    station.say("Tidy up")
    assert station.next_text().endswith(f", in {hermes.folder}")
    station.say("/deny")
    station.expect("Left alone.")
    station.expect_nothing_else()


def test_a_request_that_shows_less_than_would_run_is_not_asked(make_station, hermes, victim):
    hermes.add_plugin(
        """
        def register(ctx):
            ctx.register_hook("pre_tool_call", lambda **_: {"action": "approve", "message": "house rule"})
        """
    )
    folder = victim("old")
    station = make_station(hermes).start()
    station.model.will(tool("terminal", command="mv old new"), "I could not.")
    station.say("Tidy up")
    station.expect("I could not.")
    assert folder.exists()
    station.expect_nothing_else()


@pytest.mark.parametrize("radio", ["meshtastic", "meshcore"])
def test_a_script_and_code_are_approved_in_parts(make_station, hermes, victim, radio):
    first, second = victim("one"), victim("two")
    station = make_station(hermes, radio=radio)
    station.set(approval_parts=3, airtime_percent=10)
    script = f"for f in one; do\n  rm -r $f # {'old ' * 30}logs\ndone"
    code = f"import os\nos.rmdir({str(second)!r})\n# {'old ' * 20}logs"
    hidden_end = tool("execute_code", code="PY = 1\nPY\nprint(2)")
    station.start().model.will(tool("terminal", command=script), hidden_end, tool("execute_code", code=code), "Done.")
    station.say("Tidy up")
    for folder, command in ((first, script), (second, f"execute_code <<'PY'\n{code}\nPY")):
        approval = station.expect_question_in_parts(command)
        assert folder.exists()
        station.say(approval)
    station.expect("Done.")
    assert not first.exists()
    assert not second.exists()
    assert "could not be asked" in station.model.heard("tool")[1]
