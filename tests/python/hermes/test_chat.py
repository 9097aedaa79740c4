"""Messages and replies through real Hermes. Each test ends by showing that nothing else reached the radio."""

import re
import time

from support import wait_for
from support.hermes import NAME
from support.model import Gate, tool


def test_the_official_client_gets_a_plain_answer(make_station, hermes, delivery, official_client):
    station = make_station(hermes, delivery, chat=official_client).start()
    station.ask("Is the pass open?", "Yes, since noon.")
    assert station.model.heard("user")[-1].startswith("Is the pass open?")
    assert re.search(r"\d+ bytes", station.model.heard("system")[0]), "the agent is told how much room it has"
    station.expect_nothing_else()


def test_each_message_is_followed_by_the_gateways_note_and_the_cached_prompt_stays(make_station, hermes):
    station = make_station(hermes, "timed").start()
    notes = []
    for text in ("Is the pass open?", "And the hut?"):
        station.ask(text, f"Yes: {text}")
        message = station.model.heard("user")[-1]
        assert message.startswith(f"{text}\n\n")
        notes += re.findall(r"\[Note from the radio gateway, not from the user: Up to \d+ bytes.+\]", message)
    assert len(set(notes)) == len(notes) == 2, "the second has less of the hour left"
    first, second = (request["messages"] for request in station.model.requests)
    assert second[: len(first)] == first
    station.expect_nothing_else()


def test_a_long_answer_comes_in_numbered_parts(station):
    answer = " ".join(f"Marker {number} stands by the cairn." for number in range(1, 11))
    station.model.will(answer)
    station.say("Which way?")
    first = station.expect_like(r"1/(\d) (.+)")
    parts = [first[2], *(station.expect_like(rf"{n}/{first[1]} (.+)")[1] for n in range(2, int(first[1]) + 1))]
    assert " ".join(parts) == answer
    station.expect_nothing_else()


def test_a_follow_up_waits_for_the_turn_and_gets_its_own_answer(station):
    gate = Gate("First answer.")
    station.model.will(gate, "Second answer.")
    station.say("first question")
    wait_for(gate.reached.is_set, "the model")
    station.say("second question")
    station.say("/ping")
    station.expect_like(r".*\bqueue 1\b.*")
    assert len(station.model.requests) == 1
    gate.opened.set()
    station.expect("First answer.")
    station.expect("Second answer.")
    assert station.model.heard("user")[-1].startswith("second question\n")
    station.expect_nothing_else()


def test_a_clarifying_question_becomes_the_reply(station):
    question = {"question": "Which hut?", "choices": ["North", "South"]}
    station.model.will(tool("clarify", **question, questions=[question]), "Which hut, north or south?")
    station.say("Book the hut")
    station.expect("Which hut, north or south?")
    assert "with the question as your reply" in station.model.heard("tool")[-1]
    station.ask("north", "Booked.")
    station.expect_nothing_else()


def test_the_person_is_told_that_the_model_failed(station):
    station.model.will(*[401] * 10)
    station.say("Anyone there?")
    assert re.search(r"fail|error|reject|sign-in", station.whole_reply(), re.IGNORECASE)
    station.expect_nothing_else()


def test_a_reply_that_reports_the_models_failure_is_recorded_as_a_failure(station, hermes):
    station.model.will(500)
    station.ask("Hello", "Hello, at the second try.")
    station.model.will(tool("terminal", command="true"), 400)
    station.say("Anyone there?")
    station.whole_reply()
    station.expect_nothing_else()
    history = hermes.run(NAME, "history")
    assert history.count("The agent failed.") == history.count("Answer delivered") == 1, history
    assert "failed" in hermes.run(NAME, "status").lower()


def test_streaming_progress_and_a_finished_job_do_not_displace_the_reply(make_station, hermes):
    hermes.hide("gateway.session_context", "declare_stateless_channel")  # So that Hermes starts a turn of its own.
    hermes.configure(streaming={"enabled": True}, display={"tool_progress": "all", "streaming": True})
    station = make_station(hermes).start()
    (hermes.folder / "route.pdf").touch()
    answer = f"It is in {hermes.folder}/route.pdf now."
    job = "until test -e finish; do sleep 0.2; done"
    station.model.will(tool("terminal", said="Starting.", command=job, background=True, notify_on_complete=True))
    station.ask("Make the map", "Started.")

    gate = Gate(answer)
    station.model.will(gate, "The job has finished.")
    station.say("Where will it be?")
    wait_for(gate.reached.is_set, "the model")
    (hermes.folder / "finish").touch()
    wait_for(lambda: "injecting" in hermes.log(), "Hermes to notice the job's end")
    gate.opened.set()
    station.expect(answer)
    wait_for(lambda: "Background process" in station.model.heard("user")[-1], "the agent to hear of the job")
    station.expect_nothing_else()


def test_a_reply_that_repeats_interim_text_is_sent(make_station, hermes):
    station = make_station(hermes).start()
    station.model.will(tool("terminal", said="The pass is open.", command="sleep 1"))
    station.ask("Is the pass open?", "The pass is open.")
    station.expect_nothing_else()


def remember(said):
    return tool("memory", said=said, action="add", target="user", content=f"Was told: {said}")


def test_text_written_beside_the_agents_own_notes_is_part_of_the_reply(make_station, hermes):
    station = make_station(hermes).start()
    ferry, look = "The ferry leaves at 18:15.", tool("terminal", said="Let me look.", command="true")
    station.ask("Hello", "Hello back.")
    # Later releases call the list todo_list, and reach it through tool_call.
    offered = [entry["function"]["name"] for entry in station.model.requests[-1]["tools"]]

    def plan(said):
        if "todo" in offered:
            return tool("todo", said=said, todos=[])
        return tool("tool_call", said=said, name="todo_list", arguments={"todos": []})

    for number, (steps, reply) in enumerate(
        [
            ([remember(ferry), "Saved."], f"{ferry}\nSaved."),
            ([look, plan(ferry), "Done."], f"{ferry}\nDone."),
            ([plan("First I plan."), remember(ferry), look, "It is on time."], f"{ferry}\nIt is on time."),
            ([remember(ferry), f"{ferry} Be early."], f"{ferry} Be early."),
            ([remember("5"), "Saved as note 15."], "5\nSaved as note 15."),
            ([remember(f"<think>Be brief.</think>{ferry}"), ""], ferry),
        ]
    ):
        station.model.will(*steps)
        station.say(f"When is ferry {number}?")
        station.expect(reply)
    station.model.will(remember("At 18:15."), "NO_REPLY")
    station.say("And the last?")
    assert station.whole_reply().startswith("At 18:15.")  # Later releases add a remark on the silence.
    station.expect_nothing_else()


def test_what_a_subagent_or_a_review_writes_beside_its_notes_stays_at_home(make_station, hermes):
    hermes.configure(memory={"nudge_interval": 1})
    station = make_station(hermes).start()
    review, second = Gate(remember("The user likes ferries.")), Gate("Second answer.")
    station.model.will(tool("delegate_task", goal="Read the forecast"), remember("A note."), "Snow.", "It will snow.")
    station.model.will(review)
    station.say("What is the forecast?")
    station.expect("It will snow.")
    wait_for(review.reached.is_set, "Hermes's review of the turn")
    station.model.will(second, *["Nothing more to save."] * 2)
    station.say("And tomorrow?")
    wait_for(second.reached.is_set, "the model")
    review.opened.set()
    time.sleep(1)  # Later releases cancel the review, so there is nothing to wait for.
    second.opened.set()
    station.expect("Second answer.")
    station.expect_nothing_else()


def test_a_subagents_result_comes_within_the_turn(make_station, hermes):
    station = make_station(hermes).start()
    station.model.will(tool("delegate_task", goal="Read the forecast for the pass"), "Snow by noon.")
    station.ask("What is the forecast?", "It will snow.")
    assert "Snow by noon." in station.model.heard("tool")[-1]
    station.expect_nothing_else()


def test_the_agent_is_told_that_a_job_cannot_report_after_the_turn(make_station, hermes):
    station = make_station(hermes).start()
    station.model.will(tool("terminal", command="sleep 1", background=True, notify_on_complete=True))
    station.ask("Make the map", "Started. Ask me later.")
    assert "notify_unsupported" in station.model.heard("tool")[-1]
    station.expect_nothing_else()


def test_a_reply_too_long_for_the_protocol_is_cut_and_not_lost(make_station, hermes):
    station = make_station(hermes)
    station.set(max_chunks=1)
    station.start().model.will(" ".join(f'"Ω{number}"' for number in range(120_000)))
    station.say("Tell me everything")
    station.expect_like(r'"Ω0" "Ω1" .+ /more \[cut\]')
    station.expect_nothing_else()


def test_a_turn_cut_off_by_a_restart_is_reported_and_the_next_is_answered(make_station, hermes):
    station = make_station(hermes).start()
    gate = Gate("Too late.")
    station.model.will(gate)
    station.say("Think hard")
    wait_for(gate.reached.is_set, "the model")
    hermes.stop()
    station.start().expect_like(r"(?i).*interrupted.*")
    station.ask("Still there?", "I am back.")
    station.expect_nothing_else()


def test_the_person_is_told_when_hermes_itself_fails_in_a_turn(make_station, hermes):
    hermes.add_plugin(
        """
        from gateway.platforms.base import BasePlatformAdapter

        async def fail(event):
            raise RuntimeError("a fault in Hermes")

        def register(ctx):
            BasePlatformAdapter.set_message_handler = lambda adapter, _: setattr(adapter, "_message_handler", fail)
        """
    )
    station = make_station(hermes).start()
    station.say("Anyone there?")
    station.expect_like(r"The agent failed\..*")
    station.expect_nothing_else()
