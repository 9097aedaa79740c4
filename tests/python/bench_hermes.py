"""Times what the shim adds to a real Hermes, and prints a Markdown table. Run it on Linux with `make bench-hermes`."""

import base64
import collections
import contextlib
import datetime
import json
import random
import re
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from support import wait_for
from support.hermes import NAME, Hermes, publish_working_tree
from support.model import Model, tool
from support.sim import Chat, Sim
from support.station import Station

KNOWN, ALLOWED, KEPT, REPLY_BYTES = 250, 100, 50, 760
KEPT_EACH = 10  # The most that the gateway keeps for one node.
TURNS = 5  # The simulated radio takes real time for each.
APPROVALS, STARTS, COMMANDS = 3, 3, 3
IDLE_SECONDS = 10

ROWS = {
    "register": "Import and `register()`, in every Hermes process",
    "connect": "`connect()`, with finding and starting the binary",
    "handle_message": "`handle_message` to the start of Hermes's turn",
    "send": "`send()` to the gateway's answer, saving included",
    "question": "An approval: Hermes's request to the gateway having checked it",
    "answer": "An approval: `answer` to the tool going on",
    "nothing": "A Hermes command that does nothing",
    "status": f"`hermes {NAME} status`",
    "hermes send": "`hermes send`",
    "standalone": "The shim's part of that",
    "middleware": "Added to each tool call on another platform",
}


def install(folder):
    """Return a Hermes home with the plugin installed from git and built, and the probe beside it."""
    hermes, repository = Hermes(folder / "installed"), folder / "repository"
    repository.mkdir()
    publish_working_tree(repository)
    hermes.install(repository)
    hermes.run(NAME, "build")
    hermes.add_plugin((Path(__file__).parent / "hermes" / "bench_probe.py").read_text())
    return hermes.home


def add_absent_nodes(station, times):
    """Allow nodes that never answer, and keep replies for some of them."""
    chance = random.Random(1)
    nodes = [f"{0x70000000 + number:08x}" for number in range(times * ALLOWED - len(station.sim.people))]
    allowed = [f"!{node}={base64.b64encode(chance.randbytes(32)).decode()}" for node in nodes]
    allowed += [f"{person['node']}={person['key']}" for person in station.sim.people]
    station.set(allowed_nodes=allowed, notify_nodes=[station.person["node"]])
    parts = [{"text": f"{number}/4 " + "Follow the blue marks. " * 8} for number in range(1, 5)]
    text = {"kind": "reply", "made": datetime.datetime.now(datetime.UTC).isoformat(), "parts": parts}
    (station.hermes.data / "outbox").mkdir(mode=0o700)
    for node in nodes[: times * KEPT // KEPT_EACH]:
        document = {"version": 1, "data": {"texts": [text] * KEPT_EACH}}
        (station.hermes.data / "outbox" / f"{node}.json").write_text(json.dumps(document))


def timings(hermes):
    found = collections.defaultdict(list)
    for line in (hermes.home / "timings").read_text().splitlines():
        measure, seconds = json.loads(line)
        found[measure].append(seconds)
    return found


def converse(station, approver, talker, times):
    sentence = "Follow the **blue** marks for 2.5 km. "
    reply = sentence * (times * REPLY_BYTES // len(sentence))
    answered = set()

    def unanswered():
        return set(re.findall(r"/approve(?: \d+)?", str(approver.received()))) - answered

    def wait_for_replies(count):
        wait_for(lambda: len(timings(station.hermes)["send"]) == count, "a reply")

    station.model.will(*[tool("terminal", command="rm -r no-such-folder")] * APPROVALS, reply)
    approver.say("Tidy up")
    for _ in range(APPROVALS):
        (answer,) = wait_for(unanswered, "a question")
        approver.say(answer)
        answered.add(answer)
    wait_for_replies(1)
    for turn in range(TURNS):
        station.model.will(reply)
        talker.say(f"Which way from marker {turn}?")
        wait_for_replies(turn + 2)
    assert "was not sent" not in station.hermes.log()


def time_commands(station):
    commands = {
        "nothing": ["nothing"],
        "status": [NAME, "status"],
        "hermes send": ["send", "--to", f"{NAME}:{int(station.person['node'][1:], 16)}", "Backup done"],
    }
    found = collections.defaultdict(list)
    for _ in range(COMMANDS):
        for measure, arguments in commands.items():
            start = time.perf_counter()
            station.hermes.run(*arguments)
            found[measure].append(time.perf_counter() - start)
    station.hermes.run("time-middleware")
    return found


def scheduled(pid):
    """A process's nanoseconds on a core, and how often it was put on one."""
    threads = [path.read_text().split() for path in Path("/proc", str(pid), "task").glob("*/schedstat")]
    return sum(int(fields[0]) for fields in threads), sum(int(fields[2]) for fields in threads)


def idle(*hermeses):
    time.sleep(IDLE_SECONDS)  # Hermes has chores after its start.
    before = [scheduled(hermes.gateway.pid) for hermes in hermeses]
    time.sleep(IDLE_SECONDS)
    for hermes, (busy_before, woken_before) in zip(hermeses, before, strict=True):
        busy, woken = scheduled(hermes.gateway.pid)
        share, rate = (busy - busy_before) / 1e9 / IDLE_SECONDS, (woken - woken_before) / IDLE_SECONDS
        yield f"{share:.2%} of a core, {rate:.0f} wake-ups a second"


def prepare(binary, installed, folder, times, cleanup):
    hermes = Hermes(folder)
    shutil.copytree(installed, hermes.home, dirs_exist_ok=True, symlinks=True)
    sim = cleanup.enter_context(contextlib.closing(Sim(binary, "--nodes", str(times * KNOWN), "--people", "2")))
    station = Station(hermes, cleanup.enter_context(contextlib.closing(Model())), sim, "confirmed")
    cleanup.callback(hermes.stop)
    add_absent_nodes(station, times)
    return station


def measure(binary, station, times):
    for _ in range(STARTS):
        station.hermes.stop()
        station.start()
    with contextlib.ExitStack() as chats:
        people = [Chat(binary, person, station.sim.base) for person in station.sim.people]
        converse(station, *(chats.enter_context(contextlib.closing(chat)) for chat in people), times)
    found = time_commands(station) | timings(station.hermes)
    station.hermes.stop()
    return {measure: statistics.median(found[measure]) for measure in ROWS}


def in_units(seconds):
    if seconds < 1e-4:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.{1 if seconds < 0.01 else 0}f} ms"


def main(binary):
    with tempfile.TemporaryDirectory(dir=binary.parent) as name, contextlib.ExitStack() as cleanup:
        folder = Path(name)
        installed = install(folder)
        usual, large, bare = (
            prepare(binary, installed, folder / label, times, cleanup)
            for label, times in (("usual", 1), ("large", 10), ("bare", 1))
        )
        medians = [measure(binary, usual, 1), measure(binary, large, 10)]

        for station in (usual, large):  # A gateway with answers to send is not idle.
            shutil.rmtree(station.hermes.data / "outbox")
        bare.hermes.configure(plugins={"enabled": []}, platforms={})
        bare.hermes.start()
        *with_plugin, without = idle(usual.start().hermes, large.start().hermes, bare.hermes)

    size = f"{KNOWN} nodes known, {ALLOWED} allowed, {KEPT} answers kept, a reply of {REPLY_BYTES} bytes"
    print(f"| Median | {size} | Ten times each |")
    print("| --- | --- | --- |")
    for key, label in ROWS.items():
        print(f"| {label} | {' | '.join(in_units(column[key]) for column in medians)} |")
    print(f"| Hermes's own process when idle | {' | '.join(with_plugin)} |")
    print(f"| The same without the plugin | {without} | |")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
