"""Two approvals held at once in one session, as subagents make them, in Hermes's real queue."""

import queue
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import REPOSITORY


@pytest.fixture
def hold(monkeypatch, tmp_path):
    """hold(command) returns the shim's handle on a new approval, and a future of Hermes's decision."""
    monkeypatch.setenv("HERMES_HOME", str(tmp_path))
    monkeypatch.syspath_prepend(REPOSITORY)
    from tools import approval

    from hosts.hermes.held import find_held

    taken, announced = [], queue.SimpleQueue()

    def make(command):
        decision = threads.submit(approval._await_gateway_decision, "session", announced.put, {"command": command})
        announced.get(timeout=60)
        taken.append(find_held("session", command, taken))
        return taken[-1], decision

    with ThreadPoolExecutor() as threads:
        yield make
        approval.unregister_gateway_notify("session")


def test_settling_the_newer_leaves_the_older_held(hold):
    (older, _), (newer, decision) = hold("same"), hold("same")
    assert newer.settle(approve=False)
    assert decision.result()["choice"] == "deny"
    assert (older.command(), newer.command()) == ("same", None)


def test_a_second_answer_does_not_approve_the_next_in_line(hold):
    (shown, decision), (unseen, _) = hold("shown"), hold("unseen")
    assert shown.settle(approve=True)
    assert decision.result()["choice"] == "once"
    assert not shown.settle(approve=True)
    assert unseen.command() == "unseen"
