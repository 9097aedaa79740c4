"""A request that got no reply must not come back to the model as a live one."""

from support import wait_for
from support.model import Gate, tool


def start_thinking(station, text):
    gate = Gate("Too late.")
    station.model.will(gate)
    station.say(text)
    wait_for(gate.reached.is_set, "the model")


def stop(station):
    station.say("/stop")
    station.expect_like(r"(?i).*stopped.*")


def fail(station, text):
    station.model.will(400)
    station.say(text)
    station.whole_reply()


def expect_closed(station, request):
    """The next message stands alone, with its note, after a word that the request is over."""
    question = f"What time is it, at step {len(station.model.requests)}?"
    station.ask(question, f"Step {len(station.model.requests)}.")
    *_, closing, last = station.model.requests[-1]["messages"]
    assert request not in last["content"]
    assert question in last["content"]
    assert "[Note from the radio gateway" in last["content"]
    assert closing["role"] == "assistant"
    assert "unless asked again" in closing["content"] or "Send it again" in closing["content"]  # Ours, or Hermes's.
    assert station.model.heard("user")[-2].count(request) == 1


def test_a_stopped_request_is_closed(station, hermes):
    start_thinking(station, "Wipe the disk")
    stop(station)
    expect_closed(station, "Wipe the disk")

    station.model.will(tool("terminal", command="touch begun; sleep 60"))
    station.say("Move the photos")
    wait_for((hermes.folder / "begun").exists, "the command")
    stop(station)
    expect_closed(station, "Move the photos")

    station.ask("Thanks", "Welcome.")
    assert "unless asked again" not in station.model.heard("assistant")[-1], "an answered request is left alone"
    station.expect_nothing_else()


def test_a_failed_request_is_closed_and_can_still_be_retried(station):
    station.ask("Hello", "Hello back.")  # Hermes now has an agent cached, with a history of its own.
    fail(station, "Wipe the disk")
    fail(station, "Move the photos")
    expect_closed(station, "Move the photos")

    fail(station, "Open the gate")
    station.ask("/retry", "It is open.")
    asked = [text.partition("\n\n[")[0] for text in station.model.heard("user")]
    assert asked[1:3] + asked[4:] == ["Wipe the disk", "Move the photos", "Open the gate"]
    assert station.model.requests[-1]["messages"][-1]["role"] == "user"
    station.expect_nothing_else()


def test_a_request_cut_off_by_a_restart_is_closed(station, hermes):
    start_thinking(station, "Wipe the disk")
    hermes.stop()
    station.start().expect_like(r"(?i).*interrupted.*")
    expect_closed(station, "Wipe the disk")
    station.expect_nothing_else()


def test_a_request_stopped_while_its_agent_is_built_runs_nothing(make_station, hermes):
    hermes.add_plugin(
        f"""
        import pathlib, time

        def register(ctx):
            from run_agent import AIAgent
            build, folder = AIAgent.__init__, pathlib.Path({str(hermes.folder)!r})

            def slowly(*args, **kwargs):
                (folder / "building").touch()
                while not (folder / "go").exists():
                    time.sleep(0.05)
                build(*args, **kwargs)

            AIAgent.__init__ = slowly
            ctx.register_hook("on_session_end", lambda **_: (folder / "ended").touch())
        """
    )
    station = make_station(hermes).start()
    station.model.will(tool("terminal", command="touch wiped"), "Done.")
    station.say("Wipe the disk")
    wait_for((hermes.folder / "building").exists, "Hermes to build the agent")
    stop(station)
    (hermes.folder / "go").touch()
    wait_for((hermes.folder / "ended").exists, "the end of the stopped run")
    assert not (hermes.folder / "wiped").exists()

    station.model.will(tool("terminal", command="touch wanted"))
    station.ask("Make a file", "Made.")
    assert (hermes.folder / "wanted").exists()
    station.expect_nothing_else()
