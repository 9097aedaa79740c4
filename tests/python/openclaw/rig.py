"""A real OpenClaw on loopback, with the plugin installed from its tarball."""

import json
import os
import re
import signal
import socket
import subprocess
import time
from pathlib import Path

from support import wait_for
from support.hermes import NAME
from support.station import Station

SWITCHES = (
    *("OPENCLAW_NO_RESPAWN", "OPENCLAW_NO_AUTO_UPDATE", "OPENCLAW_DISABLE_BONJOUR", "DO_NOT_TRACK"),
    *("OPENCLAW_SKIP_GMAIL_WATCHER", "OPENCLAW_SKIP_BROWSER_CONTROL_SERVER", "OPENCLAW_SKIP_CANVAS_HOST"),
)
OFF = {"enabled": False}
NO_WEB = {"web": {"search": OFF, "fetch": OFF}}
# The section "plugins" for ours and the one in fixture/.
WITH_FIXTURE = {"allow": [NAME, "fixture"], "load": {"paths": [str(Path(__file__).with_name("fixture"))]}}


def offered(model):
    """The names of the tools in the latest request."""
    return {entry["function"]["name"] for entry in model.requests[-1].get("tools", ())}


class OpenClaw:
    """Its tool and command policy is the default one."""

    def __init__(self, folder, model):
        self.state = folder / "state"
        self.workspace = folder / "workspace"
        self.log = folder / "gateway.log"
        self.process = None
        self.state.mkdir()
        self.workspace.mkdir()
        self.variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "OPENCLAW_STATE_DIR": str(self.state),
            "MODEL_KEY": "not for the child",
            "MESHTASTIC_APPROVERS": "",
            "npm_config_offline": "true",
            **dict.fromkeys(SWITCHES, "1"),
        }
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]
        scripted = {"id": "scripted", "name": "scripted", "contextWindow": 2_000_000, "maxTokens": 4096}
        coder = scripted | {"id": "coder", "compat": {"codeMode": "preferred"}}
        provider = {"baseUrl": model.url, "apiKey": "x", "api": "openai-completions", "models": [scripted, coder]}
        self._write(
            gateway={
                "mode": "local",
                "bind": "loopback",
                "port": port,
                "auth": {"mode": "token", "token": os.urandom(16).hex()},
                "controlUi": OFF,
            },
            logging={"file": str(folder / "openclaw.log")},
            models={"mode": "replace", "providers": {"fake": provider}, "catalogRefresh": OFF},
            agents={
                "defaults": {
                    "model": {"primary": "fake/scripted"},
                    "models": {"fake/*": {}, "toucher/any": {}},
                    "workspace": str(self.workspace),
                    "skipBootstrap": True,
                    "heartbeat": {"every": "0m"},
                }
            },
            # As on most installs, the owner has another channel.
            commands={"ownerAllowFrom": ["telegram:1234"]},
            update={"checkOnStart": False},
            telemetry=OFF,
            browser=OFF,
            discovery={"mdns": {"mode": "off"}},
            tools=NO_WEB,
            plugins={"slots": {"memory": "none"}},
        )

    def config(self):
        return json.loads((self.state / "openclaw.json").read_text())

    def configure(self, **sections):
        config = self.config()
        self._write(**config | {name: config.get(name, {}) | values for name, values in sections.items()})

    def set_tools(self, **policy):
        """Change the policy of a running OpenClaw. What is not given goes back to its default."""
        reloads = self.log.read_text().count("[reload]")
        self._write(**self.config() | {"tools": NO_WEB | policy})
        wait_for(lambda: self.log.read_text().count("[reload]") > reloads + 1, "the reload")

    def _write(self, **config):
        (self.state / "next.json").write_text(json.dumps(config))
        (self.state / "next.json").replace(self.state / "openclaw.json")

    def run(self, *arguments, status=0):
        command = [os.environ["OPENCLAW_UNDER_TEST"], *arguments]
        done = subprocess.run(
            command, env=self.variables, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def install(self, plugin, status=0):
        return self.run("plugins", "install", plugin, "--force", "--accept-capabilities", status=status)

    def spawn(self, *arguments, **options):
        command = [os.environ["OPENCLAW_UNDER_TEST"], *arguments]
        return subprocess.Popen(command, env=self.variables, stdin=subprocess.DEVNULL, **options)

    def pending(self):
        return json.loads(self.run("approvals", "pending", "--json").stdout)["approvals"]

    def data(self, account):
        return self.state / "plugin-data" / NAME / account

    def start(self):
        with self.log.open("a") as log:
            self.process = self.spawn("gateway", "run", stdout=log, stderr=log, start_new_session=True)
        self.wait_until_connected()

    def crash_and_start(self):
        self.kill()
        wait_for(lambda: not self.children(), "the children to follow")
        self.start()
        wait_for(lambda: "] ready" in self.log.read_text().rpartition("loading configuration")[2], "OpenClaw")

    def wait_until_connected(self):
        accounts = self.config()["channels"][NAME].get("accounts", {"default": {}})
        sockets = [self.data(name) / "control.sock" for name, own in accounts.items() if own.get("enabled", True)]

        def connected():
            log = self.log.read_text()
            assert self.process.poll() is None, log
            assert "failed during load" not in log
            return all(map(os.path.exists, sockets))

        wait_for(connected, "the radios", 240)

    def logged_our_traceback(self):
        return re.search(rf"\[{NAME}\].*(TypeError|ReferenceError|panic)|Unhandled", self.log.read_text())

    def children(self):
        """The process id of each binary that this OpenClaw runs."""
        table = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,args="], text=True).splitlines()
        return [int(row.split()[0]) for row in table if str(self.state) in row and row.endswith(" serve")]

    def kill(self):
        if self.process and self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


class Person(Station):
    """One of several people on a mesh. Only the texts for them must be claimed."""

    def __init__(self, openclaw, model, sim, radio, chat):
        self.hermes = openclaw  # Station's name for the program that runs the agent.
        self.model, self.sim, self.person, self.chat = model, sim, radio, chat
        self.delivery = "confirmed"
        self._claimed = []
        self._last_claim = time.monotonic()

    def _unclaimed(self):
        mine = [event for event in self.sim.sent_by(self.sim.base) if event["to"] == self.person["node"]]
        return mine[len(self._claimed) :]
