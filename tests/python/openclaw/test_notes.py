"""Text beside a call that only keeps the agent's notes is part of the reply."""

from support.model import tool

FERRY = "The ferry leaves at 18:15."


def together(first, second):
    return first | {"tool_calls": first["tool_calls"] + second["tool_calls"]}


def note(said):
    return tool("write", said=said, path="memory/2027-01-04.md", content="Takes the ferry.")


def patch(said, *paths):
    files = "".join(f"*** Add File: {path}\n+x\n" for path in paths)
    return tool("apply_patch", said=said, input=f"*** Begin Patch\n{files}*** End Patch")


def test_each_way_to_keep_a_note_keeps_the_text_beside_it_and_no_other_call_does(openclaw, meet, model):
    person = meet("trusting")
    model.will(
        tool("read", said="Let me look.", path="MEMORY.md"),
        note("One."),
        tool("write", said="Writing the list.", path="list.md", content="x"),
        patch("[[reply_to_current]] Two.", "USER.md"),
        patch("Patching both.", "memory/boats.md", "boats.md"),
        tool("edit", said="Three.", path=str(openclaw.workspace / "USER.md"), edits=[{"oldText": "x", "newText": "y"}]),
        together(note("Let me check that too."), tool("exec", command="true")),
        tool("tool_call", said="Four.", id="progress_card", args={"markdown": "Nearly there"}),
        note("NO_REPLY"),
        note("<think>They want it short.</think>"),
        "Saved.",
    )
    person.say("Count, and remember it.")
    assert person.next_text().split() == ["One.", "Two.", "Three.", "Four.", "Saved."]
    model.will(note(FERRY), note(FERRY))
    person.ask("When is the ferry?", f"{FERRY} I have noted it.")
    person.expect_nothing_else()


def test_a_confined_agent_is_heard_beside_the_notes_that_it_is_refused(person, model):
    model.will(note(FERRY), tool("exec", said="From pier 2.", command="echo ferry >> MEMORY.md"), "Not saved.")
    person.say("When is the ferry?")
    assert person.next_text().split() == f"{FERRY} From pier 2. Not saved.".split()


def test_code_is_judged_by_the_calls_that_it_makes(openclaw, meet, model, cleanup):
    person = meet("trusting")
    openclaw.set_tools(codeMode={"enabled": True, "executor": "quickjs"})
    cleanup.callback(openclaw.set_tools)
    model.will(
        tool("exec", said="Let me add that up.", title="Add", code="return 18 + 15"),
        tool("exec", said=FERRY, title="Note", code="await write({path: 'memory/ferry.md', content: 'x'})"),
        "Saved.",
    )
    person.say("When is the ferry?")
    assert person.next_text().split() == f"{FERRY} Saved.".split()
