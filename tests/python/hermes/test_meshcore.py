"""Hermes over MeshCore, with the official client at the far end."""

import contextlib
import re

from support.clients import MeshCoreClient
from support.model import tool


def test_hermes_answers_and_runs_a_command_only_for_its_code(make_station, hermes, victim, cleanup):
    def client(radio, peer):
        return cleanup.enter_context(contextlib.closing(MeshCoreClient(radio, peer)))

    station = make_station(hermes, chat=client, radio="meshcore").start()
    station.ask("Hello", "Hello over MeshCore.")

    folder = victim("old")
    station.model.will(tool("terminal", command="rm -r old"), "Deleted.")
    station.say("Tidy up")
    approval = station.expect_question("rm -r old")
    assert re.fullmatch(r"/approve \d{6}", approval)

    # A question that still waits for its acknowledgement would not be sent a second time.
    station.expect_nothing_else()
    station.say("/approve")
    assert station.expect_question("rm -r old") == approval
    assert folder.exists()

    station.say(approval)
    station.expect("Deleted.")
    assert not folder.exists()
    station.expect_nothing_else()
