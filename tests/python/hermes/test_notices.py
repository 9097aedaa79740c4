"""Reminders, `hermes send` and the agent's tools, through real Hermes."""

import datetime
import json
import socket

import pytest
from support import wait_for
from support.hermes import NAME
from support.model import tool

# Hermes looks for due jobs once a minute. Here it looks often, from when the test says that it is time.
EAGER_CRON = """
from cron.scheduler_provider import InProcessCronScheduler
from hermes_constants import get_hermes_home

def register(ctx):
    start, due = InProcessCronScheduler.start, get_hermes_home() / "due"
    InProcessCronScheduler.start = lambda *args, **options: start(
        *args, **options | {"interval": 0.2, "can_dispatch": due.exists}
    )
"""


@pytest.fixture
def open_station(make_station, hermes):
    """open_station() returns a running Station whose person is in notify_nodes."""

    def start(delivery="confirmed", notify=True):
        hermes.add_plugin(EAGER_CRON)
        hermes.configure(tools={"tool_search": {"enabled": "off"}})
        station = make_station(hermes, delivery)
        station.set(notify_nodes=[station.person["node"]] if notify else [])
        return station.start()

    return start


def ask_for_a_reminder(station, steps=("Time for **tea**.",), **options):
    station.ask("Hello", "Hello back.")
    # The tool's name differs between releases.
    offered = [entry["function"]["name"] for entry in station.model.requests[-1]["tools"]]
    (cron,) = [name for name in offered if name.startswith("cronjob")]
    soon = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=5)
    job = {"action": "create", "schedule": soon.isoformat(), "prompt": "Say that it is time for tea."} | options
    station.model.will(tool(cron, **job))
    station.ask("Remind me about tea", "Will do.")
    station.model.will(*steps)


def let_jobs_run(station):
    (station.hermes.home / "due").touch()


def kept(station):
    return any(json.loads(path.read_text())["data"]["texts"] for path in station.hermes.data.glob("outbox/*"))


def tool_results(station):
    return [json.loads(text) for text in station.model.heard("tool")]


def test_a_reminder_made_over_the_radio_arrives(open_station, delivery):
    station = open_station(delivery)
    ask_for_a_reminder(station)
    assert "You can message" in station.model.heard("system")[0]
    let_jobs_run(station)
    station.expect("Time for tea.")
    station.expect_nothing_else()


def test_a_job_made_at_the_machine_names_its_node(open_station):
    station = open_station()
    station.ask("Hello", "Hello back.")
    station.hermes.run("cron", "create", "every 1h", "Check the pump", "--deliver", f"{NAME}:{station.person['node']}")
    station.model.will("The pump runs.")
    make_due(station)
    station.expect("The pump runs.")
    wait_for(lambda: "via live adapter" in station.hermes.log(), "Hermes to record the delivery")
    assert "UNVERIFIED" not in station.hermes.log()
    station.expect_nothing_else()


def test_a_reminder_waits_for_a_node_that_is_away_even_through_a_restart(open_station):
    station = open_station()
    ask_for_a_reminder(station)
    station.expect_nothing_else()
    station.sim.walk("away")
    let_jobs_run(station)
    wait_for(lambda: len(station.sim.sent_by(station.sim.base)) > 2, "the first try")
    station.hermes.stop()
    station.start()
    assert station.chat.received() == ["Hello back.", "Will do."]
    station.sim.walk("back")
    station.say("/ping")
    wait_for(lambda: any(text.endswith("Time for tea.") for text in station.chat.received()), "the reminder")
    assert station.model.unscripted == []


def test_in_smart_mode_no_model_approves_a_command_for_a_job_made_over_the_radio(open_station, victim):
    folder = victim("old")
    station = open_station()
    station.hermes.configure(approvals={"mode": "smart"})
    ask_for_a_reminder(station, steps=[tool("terminal", command=f"rm -r {folder}"), "APPROVE", "Deleted."])
    let_jobs_run(station)
    text = station.next_text()
    assert folder.exists()
    assert text == "APPROVE"
    station.expect_nothing_else()


def test_a_reminder_due_before_the_radio_connects_is_kept_even_through_a_restart(open_station):
    station = open_station()
    hermes, url = station.hermes, station.settings["url"]
    ask_for_a_reminder(station)
    wait_for(lambda: not kept(station), "the last acknowledgement")
    hermes.stop()
    with socket.socket() as no_radio:
        no_radio.bind(("127.0.0.1", 0))
        station.set(url=f"{url.rpartition(':')[0]}:{no_radio.getsockname()[1]}")
        let_jobs_run(station)
        hermes.start()
        wait_for(lambda: kept(station), "the result to be kept")
        hermes.stop()
    station.set(url=url)
    station.start().expect_like(r"(\(\d+ min ago\) )?Time for tea\.")
    station.expect_nothing_else()


def test_at_the_default_pace_a_result_is_kept_while_the_link_is_down(open_station):
    station = open_station("timed")
    ask_for_a_reminder(station, schedule="every 1h")
    wait_for(lambda: not kept(station), "the last acknowledgement")
    station.hermes.run(NAME, "pause", "1h")
    make_due(station)
    wait_for(lambda: kept(station), "the result to be kept")
    station.hermes.run(NAME, "pause", "0")
    station.expect("Time for tea.")
    station.expect_nothing_else()


def test_with_notify_nodes_empty_nothing_is_sent(open_station):
    station = open_station(notify=False)
    node = station.person["node"]
    station.model.will(tool("radio_send", node=node, text="Psst"))
    station.ask("Send me a notice", "I cannot.")
    assert "notify_nodes" in tool_results(station)[-1]["error"]
    assert "promise no reminder" in station.model.heard("system")[0]

    ask_for_a_reminder(station, schedule="every 1h")
    make_due(station)
    wait_for(lambda: "notify_nodes" in station.hermes.run("cron", "list"), "the refusal to show with the job")

    assert "notify_nodes" in hermes_send(station, "Psst", status=1)
    station.expect_nothing_else()


def make_due(station):
    """Bring a repeating job's next run forward. Unlike a single job, it stays listed afterwards."""
    path = station.hermes.home / "cron" / "jobs.json"
    stored = json.loads(path.read_text())
    stored["jobs"][0]["next_run_at"] = datetime.datetime.now(datetime.UTC).isoformat()
    path.write_text(json.dumps(stored))
    let_jobs_run(station)


def hermes_send(station, text, status=0):
    home = {"platform": NAME, "chat_id": station.person["node"], "name": "Me"}
    station.hermes.configure(platforms={NAME: {"enabled": True, "extra": station.settings, "home_channel": home}})
    return station.hermes.run("send", "--to", NAME, text, status=status)


def test_hermes_send_reaches_the_running_gateway_and_hermes_own_notices_do_not(open_station):
    station = open_station()
    station.ask("Hello", "Hello back.")
    hermes_send(station, "Backup done")
    station.expect("Backup done")
    if (node := station.person["node"]).startswith("!"):
        station.hermes.run("send", "--to", f"{NAME}:{int(node[1:], 16)}", "Disk is full")
        station.expect("Disk is full")
    wait_for(lambda: not kept(station), "the last acknowledgement")
    # With a home channel, Hermes now announces its own stop.
    station.hermes.stop()
    station.start()
    station.hermes.stop()
    hermes_send(station, "Anyone?")
    station.start().expect_like(r"(\(\d+ min ago\) )?Anyone\?")
    station.expect_nothing_else()


def test_a_notice_for_one_person_does_not_go_to_the_home_channel(make_station, hermes):
    station = make_station(hermes, people=2)
    named, at_home = (person["node"] for person in station.sim.people)
    pinned = [f"{person['node']}={person['key']}" for person in station.sim.people]
    station.set(allowed_nodes=pinned, notify_nodes=[named, at_home])
    home = {"platform": NAME, "chat_id": at_home, "name": "Home"}
    hermes.configure(platforms={NAME: {"enabled": True, "extra": station.settings, "home_channel": home}})
    # Hermes lists those who have written when it starts, and 0.19.0 loses only an id that it has listed.
    station.start().ask("Hello", "Hello back.")
    wait_for(lambda: not kept(station), "the last acknowledgement")
    hermes.stop()
    station.start()
    directory = hermes.home / "channel_directory.json"
    wait_for(lambda: named in directory.read_text(), "Hermes to list the person")
    for number, target in enumerate([["--to", f"{NAME}:{named}"], [f"--to={NAME}:{named}"], [f"-t{NAME}: {named}"]]):
        hermes.run("send", *target, f"Private {number}")
        station.expect(f"Private {number}")
    station.expect_nothing_else()


def test_the_agent_uses_the_tools_from_the_radio_and_at_the_machine(open_station):
    station = open_station()
    node = station.person["node"]
    station.model.will(tool("radio_status"), tool("radio_nodes", search=node), tool("radio_packets", kind="text"))
    station.ask("Who is on the mesh?", "Only you.")
    status, nodes, packets = tool_results(station)
    assert status["allowed_nodes"][0]["state"] == "busy"
    assert [row["node"] for row in nodes["items"]] == [node]
    assert packets["items"][0]["from"] == node

    station.model.will(tool("radio_send", node=node, text="Dinner at seven"), "Sent.")
    station.hermes.run("chat", "--quiet", "--query", "Tell me by radio when dinner is")
    station.expect("Dinner at seven")

    # Hermes reads the caller's platform from this variable where no chat of its own has set one.
    station.hermes.environment["HERMES_SESSION_PLATFORM"] = "discord"
    station.model.will(tool("radio_nodes"), "I may not say.")
    station.hermes.run("chat", "--quiet", "--query", "Where is the owner?")
    assert "tool_platforms" in tool_results(station)[-1]["error"]
    station.expect_nothing_else()
