"""The simulated mesh and its chat client, as child processes."""

import json
import subprocess
import threading

from support import wait_for


class EventProcess:
    """A child that prints one JSON event a line."""

    def __init__(self, *command):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
        self._events = []
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            self._events.append(json.loads(line))

    def events(self, kind):
        return [event for event in self._events if event["event"] == kind]

    def close(self):
        self.process.terminate()
        self.process.wait()
        self._reader.join()
        self.process.stdin.close()
        self.process.stdout.close()


class Sim(EventProcess):
    """A running `sim`. `base` and each of `people` is a radio event, with node, key and url."""

    def __init__(self, binary, *flags):
        super().__init__(binary, "sim", "--json", *flags)
        wait_for(lambda: self.events("ready") or self.process.poll() is not None, "the simulator")
        assert self.events("ready"), f"sim exited with status {self.process.returncode}"
        (self.base,) = [radio for radio in self.events("radio") if radio["role"] == "base"]
        self.people = [radio for radio in self.events("radio") if radio["role"] == "person"]

    def walk(self, where):
        """Take the people "away" or "back". It needs --walk."""
        before = len(self.events(where))
        print(where, file=self.process.stdin, flush=True)
        wait_for(lambda: len(self.events(where)) > before, f"the people to be {where}")

    def sent_by(self, radio):
        """Return the event of every text that a client has handed to this radio."""
        return [event for event in self.events("sent") if event["from"] == radio["node"]]


class Chat(EventProcess):
    """A running `sim chat`: a person at one radio, writing to another."""

    def __init__(self, binary, radio, peer):
        super().__init__(binary, "sim", "chat", radio["url"], peer["node"], "--json")

    def say(self, text):
        print(text, file=self.process.stdin, flush=True)

    def received(self):
        return [event["text"] for event in self.events("received")]
