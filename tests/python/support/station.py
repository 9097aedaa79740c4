"""Hermes, its model and its radio, with a person at the far end."""

import re
import time

from support import wait_for
from support.hermes import NAME

GAP_SECONDS = 10
# Longer than the shortest time between two packets, so that one more would have been seen.
QUIET_SECONDS = {"timed": GAP_SECONDS + 1, "confirmed": 4}


class Station:
    """Every text that Hermes's radio is given must be claimed by an `expect`, in order."""

    def __init__(self, hermes, model, sim, delivery):
        self.hermes = hermes
        self.model = model
        self.sim = sim
        self.delivery = delivery
        self.person = sim.people[0]
        self.chat = None
        self._claimed = []
        self._last_claim = 0
        self.settings = {"url": sim.base["url"], "allowed_nodes": [self.person["node"]], "delivery": delivery}
        if delivery == "timed":
            self.settings |= {"min_gap_seconds": GAP_SECONDS, "max_per_hour": 30}
        hermes.configure(
            model={
                "provider": "custom",
                "default": "scripted",
                "base_url": model.url,
                "api_key": "x",
                "context_length": 128000,
            },
            models_dev={"url": f"{model.url}/no-catalogue"},
            approvals={"mode": "manual", "timeout": 300},
            terminal={"cwd": str(hermes.folder)},
        )
        self.set()

    def set(self, **settings):
        self.settings |= settings
        self.hermes.configure(platforms={NAME: {"enabled": True, "extra": self.settings}})

    def use_defaults(self):
        """Set only the radio and the person, and leave Hermes's approvals as they come."""
        self.settings = {key: self.settings[key] for key in ("url", "allowed_nodes")}
        self.hermes.configure(approvals=None)
        self.set()

    def start(self):
        self.hermes.start()
        self.hermes.wait_until("connected")
        return self

    def say(self, text):
        self.chat.say(text)

    def expect(self, text):
        assert self.next_text() == text

    def expect_like(self, pattern):
        text = self.next_text()
        match = re.fullmatch(pattern, text, re.DOTALL)
        assert match, f"{text!r} is not like {pattern!r}"
        return match

    def expect_question(self, command):
        """Return the answer that approves it, which has the question's code if there is one."""
        question = rf"Reply (/approve(?: \d+)?) or /deny \(once only\)\. Run: {re.escape(command)} — .+"
        return self.expect_like(question)[1]

    def expect_question_in_parts(self, command):
        shown = ""
        while (part := self.expect_like(r"Command \w\w \d/\d(?::\n(.+)|\. Reply (/approve \d+) or .+)"))[1]:
            shown += part[1].translate(str.maketrans("¶·", "\n ", "`\n"))
        assert shown == command
        return part[2]

    def whole_reply(self):
        first = self.next_text()
        label = re.match(r"1/(\d) ", first)
        return " ".join([first, *(self.next_text() for _ in range(int(label[1]) - 1 if label else 0))])

    def next_text(self):
        """Wait for the next text on the air, and for the person to have it."""
        event = wait_for(self._unclaimed, f"a text after {self._claimed}")[0]
        self._claimed.append(event["text"])
        self._last_claim = time.monotonic()
        assert event["to"] == self.person["node"]
        copies = self.sim.sent_by(self.sim.base)[: len(self._claimed)].count(event)
        wait_for(lambda: self.chat.received().count(event["text"]) >= copies, "delivery")
        return event["text"]

    def expect_nothing_else(self):
        time.sleep(max(self._last_claim + QUIET_SECONDS[self.delivery] - time.monotonic(), 2))
        assert self._unclaimed() == []
        assert self.model.unscripted == []
        assert not self.hermes.logged_our_traceback()

    def ask(self, text, answer):
        self.model.will(answer)
        self.say(text)
        self.expect(answer)

    def _unclaimed(self):
        return self.sim.sent_by(self.sim.base)[len(self._claimed) :]
