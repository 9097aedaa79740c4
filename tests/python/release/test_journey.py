"""From nothing to an answer, an update and removal, outside the checkout, as docs/install.md tells it."""

import pexpect
import pytest
import yaml
from support.hermes import NAME, commit, publish_working_tree
from support.manual import commands, finish
from support.release import NEXT_VERSION, VERSION, raise_version, this_platform

PAIRED = "Paired. Send your message, or /help."


def send_the_code(terminal, station):
    terminal.expect(r"\n +(\d+ \d+)\r")
    station.say(terminal.match[1])
    station.expect(PAIRED)


def answer_setup(terminal, station):
    """Name the radio, take the usual answer to each question, and pair."""
    terminal.expect("search the network")
    terminal.sendline(station.sim.base["url"])
    for _ in range(6):
        terminal.expect(r"\[(Y/n|y/N)\]")
        terminal.sendline()
    send_the_code(terminal, station)


def assert_set_up(station):
    saved = yaml.safe_load((station.hermes.home / "config.yaml").read_text())
    assert saved["platforms"][NAME]["extra"] == {
        "url": station.sim.base["url"],
        "delivery": "confirmed",
        "approval_parts": 3,
        "notify_nodes": [station.sim.people[0]["node"]],
    }
    assert saved["approvals"]["mode"] == "manual"


@pytest.fixture
def journey(owner, start_chat):
    """journey(station, update, remove) is all that follows the installation."""
    hermes = owner.hermes

    def restart():
        owner.restart()
        hermes.wait_until("connected")

    def go(station, update, remove):
        assert owner.run(f"hermes {NAME} --version").split() == [NAME, VERSION]
        setup, then = commands("Set up")
        terminal = owner.start(setup)
        answer_setup(terminal, station)
        assert then == "hermes gateway run"
        assert then in finish(terminal)
        assert_set_up(station)
        restart()
        station.ask("Hello", "Hello yourself.")

        station.person = station.sim.people[1]
        station.chat = start_chat(station.person, station.sim.base)
        terminal = owner.start(*commands("Add a radio"))
        send_the_code(terminal, station)
        terminal.expect("Turn notices on")
        terminal.sendline()
        finish(terminal)
        station.ask("Me too", "You too.")
        station.expect_nothing_else()

        update()
        restart()
        station.ask("Still there?", "Still here.")
        assert owner.run(f"{hermes.running_binary()} --version").split() == [NAME, NEXT_VERSION]
        assert "Nothing is wrong" in owner.run(f"hermes {NAME} doctor")
        station.expect_nothing_else()

        hermes.stop()
        data = {path: path.read_bytes() for path in hermes.data.glob("*.json")}
        assert all(person["node"].encode() in data[hermes.data / "nodes.json"] for person in station.sim.people)
        owner.run(*remove)
        assert "invalid choice" in owner.run(f"hermes {NAME} status", status=2)
        assert {path: path.read_bytes() for path in data} == data
        assert_set_up(station)

    return go


def for_this_machine(lines, version):
    return [line.replace(f"{VERSION}-linux-arm64", f"{version}-{this_platform()}") for line in lines]


def test_from_a_wheel_with_no_go_and_a_usb_radio(owner, make_station, journey, release, next_release):
    station = make_station("--pty")
    owner.activate_own_environment()
    owner.folder = release
    owner.run(*commands("From a wheel"))
    assert owner.run(f"{NAME} --version").split() == [NAME, VERSION]
    assert owner.run(f"hermes {NAME} build").strip() == owner.run(f"command -v {NAME}").strip()

    def update():
        owner.folder = next_release
        owner.run(*commands("Update", "A wheel"))

    journey(station, update, commands("Remove", "A wheel"))
    owner.run(NAME, status=127)


def test_from_an_archive_with_no_go(owner, make_station, journey, release, next_release):
    station = make_station()
    owner.folder = release
    owner.run(*for_this_machine(commands("From an archive"), VERSION))

    def update():
        owner.folder = next_release
        owner.run(*for_this_machine(commands("Update", "An archive"), NEXT_VERSION))

    journey(station, update, commands("Remove", "An archive"))


def test_an_archive_for_another_computer_is_named_as_the_cause(owner, make_station, release):
    station = make_station()
    owner.folder = release
    owner.run(*for_this_machine(commands("From an archive"), VERSION))
    (owner.hermes.plugin / "bin" / NAME).write_bytes(b"MZ, as a program for Windows starts")
    assert "another kind of computer" in owner.run(commands("Set up")[0], status=1)
    station.set()
    owner.restart()
    owner.hermes.wait_until("retrying")
    assert "another kind of computer" in owner.hermes.platform()["error_message"]


@pytest.fixture
def origin(owner, binary, tmp_path):
    """The repository to install from. Building `binary` first has fetched the Go modules."""
    publish_working_tree(tmp_path)
    owner.hermes.environment["REPOSITORY"] = tmp_path.as_uri()
    return tmp_path


def test_from_git(owner, make_station, journey, origin):
    station = make_station()
    owner.get_go()
    owner.run(*commands("From git"))

    def update():
        raise_version(origin)
        commit(origin)
        owner.run(*commands("Update", "Git"))

    journey(station, update, commands("Remove", "Git"))


def choose_the_radio(terminal, state):
    """With no TERM, Hermes numbers its menus."""
    terminal.expect(rf"(\d+)\. \S+ Radio DM gateway +\({state}\)")
    terminal.sendline(terminal.match[1])


def test_the_gateway_menu_asks_for_go_then_builds_and_runs_setup(owner, make_station, origin):
    station = make_station()
    owner.run(commands("From git")[0])
    terminal = owner.start("hermes gateway setup")

    def back_to_the_menu_after(text):
        terminal.expect(text)
        terminal.expect("Press Enter to go back")
        terminal.sendline()

    choose_the_radio(terminal, "not configured")
    back_to_the_menu_after("Install Go")

    owner.get_go()
    choose_the_radio(terminal, "not configured")
    terminal.expect("Building")
    answer_setup(terminal, station)
    back_to_the_menu_after("The settings are saved")

    choose_the_radio(terminal, "configured")
    terminal.expect("search the network")
    terminal.sendintr()
    back_to_the_menu_after("interrupted")
    terminal.expect("Select a platform")
    assert_set_up(station)


def test_the_main_wizard_keeps_what_setup_saved(owner, make_station, release):
    station = make_station()
    owner.folder = release
    owner.run(*for_this_machine(commands("From an archive"), VERSION))
    terminal = owner.start("hermes setup gateway")
    choose_the_radio(terminal, "not configured")
    terminal.sendline()
    answer_setup(terminal, station)
    terminal.expect("Press Enter to go back")
    terminal.sendline()
    while terminal.expect([pexpect.EOF, r"\[(Y/n|y/N)\]"]):
        terminal.sendline("n")  # No service is to be installed.
    assert terminal.wait() == 0
    assert_set_up(station)
