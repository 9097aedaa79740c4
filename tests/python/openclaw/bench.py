"""Times the plugin in a real OpenClaw, on Linux. Run it with `make bench-openclaw`."""

import collections
import contextlib
import json
import re
import shlex
import statistics
import sys
import time
from datetime import datetime
from pathlib import Path

from openclaw.rig import WITH_FIXTURE, OpenClaw
from support import wait_for
from support.hermes import NAME
from support.model import Model, tool
from support.serve import Serve

KNOWN, ALLOWED, KEPT, REPLY_BYTES = 250, 100, 50, 760
KEPT_EACH = 10
PEOPLE = 3
COMMANDS = 3
IDLE_SECONDS = 15
SENTENCE = "Follow the **blue** marks for 2.5 km. "

Line = collections.namedtuple("Line", "at sender body")


class TimedModel(Model):
    def __init__(self):
        super().__init__()
        self.times = []

    def next_step(self, request):
        self.times.append(time.time())
        return super().next_step(request)


class Tap:
    """The program for the setting `binary`, and the lines that have passed through it."""

    def __init__(self, folder, binary):
        self.program, self.record = folder / "tap", folder / "lines"
        self.record.touch()
        relay = shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("tap.py")), str(self.record)])
        real = shlex.quote(str(binary))
        self.program.write_text(f'#!/bin/sh\n[ "$1" = serve ] && exec {relay} {real} serve\nexec {real} "$@"\n')
        self.program.chmod(0o700)

    def _first(self, since, what, matches):
        def find():
            rows = (row.split(" ", 2) for row in self.record.read_text().split("\n")[:-1])
            lines = (Line(float(at), sender, json.loads(body)) for at, sender, body in rows if float(at) >= since)
            return next(filter(matches, lines), None)

        return wait_for(find, what)

    def call(self, method, since):
        return self._first(since, method, lambda line: line.body.get("method") == method)

    def result(self, call):
        def answers(line):
            return line.sender != call.sender and "result" in line.body and line.body["id"] == call.body["id"]

        return self._first(call.at, f"the result of {call.body['method']}", answers)


def reply(size):
    return SENTENCE * (size * REPLY_BYTES // len(SENTENCE))


def fill_folder(binary, folder, sim, size):
    """Return settings for that size, having left its kept answers in the folder: notices for nodes that are away."""
    absent = [f"!{0x70000000 + number:08x}" for number in range(size * ALLOWED - PEOPLE)]
    waiting = absent[: size * KEPT // KEPT_EACH]
    pinned = [f"{node}={sim.people[0]['key']}" for node in waiting]
    allowed = [*(person["node"] for person in sim.people), *pinned, *absent[len(waiting) :]]
    settings = {"url": sim.base["url"], "allowed_nodes": allowed, "notify_nodes": waiting, "delivery": "confirmed"}
    with contextlib.closing(Serve(binary)) as serve:
        assert "result" in serve.connect(folder, **settings)
        calls = [serve.begin("send", node=node, text=reply(size)) for node in waiting * KEPT_EACH]
        assert all(serve.answer(call)["result"]["queued"] for call in calls)
        serve.end()
    return settings


def time_start(openclaw, tap, since, figures):
    connect = tap.call("connect", since)
    connected = tap.result(connect).at
    ended, took = re.findall(rf"(\S+) .*{NAME}.start-account-handoff ([\d.]+)ms", openclaw.log.read_text())[-1]
    began = datetime.fromisoformat(ended).timestamp() - float(took) / 1000
    figures["Account start to connected, once"].append(connected - began)
    figures["Of that, `connect`"].append(connected - connect.at)


def time_approval(tap, model, chat, figures):
    start, asked = time.time(), len(model.times)
    model.will(tool("exec", command="true"), "Done.")
    chat.say("Run it.")
    question = tap.call("ask_approval", start)
    chat.say(wait_for(lambda: re.search(r"/approve( \d+)?", "\n".join(chat.received())), "the question")[0])
    answer = tap.call("answer", start)
    tap.call("end_turn", start)
    figures["The model's tool call to `ask_approval`"].append(question.at - model.times[asked])
    figures["`answer` to its result"].append(tap.result(answer).at - answer.at)


def time_message(tap, model, chat, text, figures):
    start = time.time()
    model.will(text)
    chat.say(f"Which way, at {start}?")
    message = tap.call("handle_message", start)
    tap.call("end_turn", start)
    figures["`handle_message` to its answer"].append(tap.result(message).at - message.at)
    figures["`handle_message` to the model's request"].append(model.times[-1] - message.at)
    figures["The model's reply to `send`"].append(tap.call("send", start).at - model.times[-1])


def time_commands(openclaw, account, figures):
    openclaw.run("nothing")  # Whichever command follows a change of settings takes seconds longer.
    for _ in range(COMMANDS):
        for label, arguments in {
            f"`openclaw {NAME} status`": [NAME, "--account", account, "status"],
            "Another plugin's command that does nothing": ["nothing"],
        }.items():
            start = time.time()
            openclaw.run(*arguments)
            figures[label].append(time.time() - start)


def idle_share(openclaw):
    """The median, over single seconds, of the share of a core that OpenClaw's own processes use."""

    def threads(pid):
        for task in Path(f"/proc/{pid}/task").iterdir():
            yield task
            for child in (task / "children").read_text().split():
                if not Path(f"/proc/{child}/cmdline").read_bytes().endswith(b"serve\0"):
                    yield from threads(child)

    def used():
        with contextlib.suppress(OSError):  # A thread has ended.
            return sum(int((task / "schedstat").read_text().split()[0]) for task in threads(openclaw.process.pid))
        return used()

    time.sleep(IDLE_SECONDS)  # OpenClaw has chores after a turn or a reload.
    shares = []
    for _ in range(IDLE_SECONDS):
        before = used()
        time.sleep(1)
        shares.append((used() - before) / 1e9)
    return f"{statistics.median(shares):.2%} of a core"


def spell(seconds):
    median = statistics.median(seconds)
    return f"{median:.1f} s" if median >= 1 else f"{median * 1000:.{1 if median < 0.01 else 0}f} ms"


def test_bench(binary, tarball, start_sim, start_chat, cleanup, tmp_path, capfd):
    model = cleanup.enter_context(contextlib.closing(TimedModel()))
    openclaw, tap = OpenClaw(tmp_path, model), Tap(tmp_path, binary)
    cleanup.callback(openclaw.kill)
    openclaw.variables["OPENCLAW_GATEWAY_STARTUP_TRACE"] = "1"
    openclaw.install(tarball)
    sizes = {"usual": 1, "large": 10}
    sims = {name: start_sim("--nodes", str(size * KNOWN), "--people", str(PEOPLE)) for name, size in sizes.items()}
    accounts = {name: fill_folder(binary, openclaw.data(name), sims[name], size) for name, size in sizes.items()}

    def run_only(account):
        block = {name: settings | {"enabled": name == account} for name, settings in accounts.items()}
        openclaw.configure(plugins=WITH_FIXTURE, channels={NAME: {"binary": str(tap.program), "accounts": block}})

    run_only(None)
    openclaw.start()
    wait_for(lambda: "gateway] ready" in openclaw.log.read_text(), "OpenClaw")
    columns = {}
    for account, size in sizes.items():
        figures, start = collections.defaultdict(list), time.time()
        run_only(account)
        time_start(openclaw, tap, start, figures)
        chats = [start_chat(person, sims[account].base) for person in sims[account].people]
        for chat in chats:
            time_approval(tap, model, chat, figures)
        for chat in chats * 3:
            time_message(tap, model, chat, reply(size), figures)
        time_commands(openclaw, account, figures)
        columns[account] = {label: spell(seconds) for label, seconds in figures.items()}
        columns[account]["OpenClaw when idle"] = idle_share(openclaw)
    run_only(None)
    wait_for(lambda: not any((openclaw.data(name) / "control.sock").exists() for name in sizes), "the stop")
    without = idle_share(openclaw)
    load = re.search(rf"{NAME} .*loadAndRegisterMs=([\d.]+)", openclaw.log.read_text())

    usual = f"{KNOWN} nodes known, {ALLOWED} allowed, {KEPT} answers kept, a reply of {REPLY_BYTES} bytes"
    rows = [
        ("Median", usual, "Ten times each"),
        ("---",) * 3,
        ("Loading the plugin, once", spell([float(load[1]) / 1000]), ""),
        *((label, figure, columns["large"][label]) for label, figure in columns["usual"].items()),
        ("OpenClaw when idle, with no radio running", without, ""),
    ]
    with capfd.disabled():
        print("\n", *(f"| {' | '.join(row)} |" for row in rows), sep="\n")
