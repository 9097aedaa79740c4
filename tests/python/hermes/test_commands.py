"""Slash commands through real Hermes."""

from support import wait_for
from support.model import Gate, tool


def confirm(station, command, warning):
    station.say(command)
    approval = station.expect_like(rf"{warning}\. (/approve(?: \d+)?) or /cancel\. always refused\.")[1]
    station.say(approval)


def stop(station):
    station.say("/stop")
    station.expect_like(r"(?i).*stopped.*")


def test_stop_ends_a_turn_and_the_next_is_answered(station):
    gate = Gate("Too late.")
    station.model.will(gate)
    station.say("Think hard")
    wait_for(gate.reached.is_set, "the model")
    stop(station)
    station.ask("Something else", "Ready.")
    gate.opened.set()
    station.expect_nothing_else()


def test_stop_closes_an_open_question(station, victim):
    folder = victim("old")
    station.model.will(tool("terminal", command="rm -r old"), Gate("Too late."))
    station.say("Tidy up")
    approval = station.expect_question("rm -r old")
    stop(station)
    station.say(approval)
    station.expect("Nothing to approve. Not run.")
    assert folder.exists()
    station.expect_nothing_else()


def test_new_discards_the_history_once_confirmed(station):
    station.ask("The word is larch", "Noted.")
    confirm(station, "/new", "/new discards history")
    station.expect_like(r".*(Session reset|New session).*")
    station.ask("What was the word?", "I do not know.")
    assert "larch" not in str(station.model.requests[-1])
    station.expect_nothing_else()


def test_undo_drops_the_last_exchange_once_confirmed(station):
    station.ask("The word is larch", "Noted.")
    station.ask("The word is rowan", "Changed.")
    confirm(station, "/undo", "/undo drops last exchange")
    station.expect_like(r".*Undid 1.*")
    station.ask("What was the word?", "It was larch.")
    assert "larch" in str(station.model.heard("user"))
    assert "rowan" not in str(station.model.heard("user"))
    station.expect_nothing_else()


def test_commands_of_hermes_are_passed_on_or_refused(make_station, hermes):
    station = make_station(hermes).start()
    for text in ("/yolo", "please restart the gateway"):
        station.say(text)
        station.expect("That command is refused on the radio.")
    station.say("/whoami")
    assert station.person["node"] in station.whole_reply()
    station.ask("/etc/hosts is a path", "So it is.")
    station.model.will("Indeed.")
    station.say("/retry")
    station.expect("Indeed.")
    station.expect_nothing_else()


def test_a_reference_that_another_plugin_adds_is_refused(make_station, hermes):
    hermes.add_plugin(
        """
        import re
        from agent import context_references as references

        def register(ctx):
            if not hasattr(ctx, "register_context_reference"):  # 0.19.0 has only its own kinds.
                references.REFERENCE_PATTERN = re.compile(references.REFERENCE_PATTERN.pattern.replace("git", "note"))
                return

            class Notes(references.ContextReferenceProvider):
                prefix = "note"
                async def autocomplete(self, query, limit=10): return []
                async def expand(self, target): return "a private note"

            ctx.register_context_reference(Notes())
        """
    )
    station = make_station(hermes).start()
    station.say("Read @note:diary")
    station.expect("That command is refused on the radio.")
    station.ask("Meet @hut:north or write to me@example.org", "Noted.")
    station.expect_nothing_else()
