"""A real Hermes, in a home of its own. HERMES_UNDER_TEST names another `hermes` program to test."""

import contextlib
import functools
import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import psutil
import yaml

from support import REPOSITORY, wait_for

NAME = "radio-dm-gateway"
PROGRAM = os.getenv("HERMES_UNDER_TEST") or Path(sys.executable).with_name("hermes")

# Whatever Hermes would download, and every model call that is not a turn's, is off.
OFFLINE = {
    "security": {"tirith_enabled": False, "allow_lazy_installs": False},
    "model_catalog": {"enabled": False},
    "updates": {"check": False},
    "curator": {"enabled": False},
    "auxiliary": {"title_generation": {"enabled": False}},
    "memory": {"nudge_interval": 0},
    "skills": {"creation_nudge_interval": 0},
}


def git(folder, *arguments):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True)


def commit(folder):
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message", "Test")


def publish_working_tree(folder):
    """Hermes installs only what is committed, so commit a copy of the working tree."""
    for name in git(REPOSITORY, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        if (REPOSITORY / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name)
    git(folder, "init", "--quiet")
    commit(folder)


@functools.cache
def _go_settings():
    """Go's own caches, which a fresh HOME would hide. The modules are there already."""
    found = json.loads(
        subprocess.check_output(["go", "env", "-json", "GOROOT", "GOCACHE", "GOMODCACHE"], cwd=REPOSITORY)
    )
    return {**found, "GOPROXY": "off"}


class Hermes:
    def __init__(self, folder):
        self.folder = folder
        self.program = PROGRAM
        self.home = folder / "hermes"
        self.plugin = self.home / "plugins" / NAME
        self.data = self.home / "plugin-data" / NAME
        self.gateway = None
        self.home.mkdir(parents=True, exist_ok=True)
        self.tools = folder / "tools"
        self.environment = {
            **_go_settings(),
            "HOME": str(folder),
            "HERMES_HOME": str(self.home),
            "PATH": os.pathsep.join(
                [f"{_go_settings()['GOROOT']}/bin", str(Path(shutil.which("git")).parent), os.defpath]
            ),
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.configure(**OFFLINE)

    def configure(self, **sections):
        """Replace these sections of the configuration. None removes one."""
        path = self.home / "config.yaml"
        existing = yaml.safe_load(path.read_text()) if path.exists() else {}
        path.write_text(
            yaml.safe_dump({key: value for key, value in (existing | sections).items() if value is not None})
        )

    def hide_go(self):
        self.tools.mkdir()
        (self.tools / "git").symlink_to(shutil.which("git"))
        self.environment["PATH"] = str(self.tools)

    def run(self, *arguments, status=0):
        """Run a command to its end, and return all that it printed."""
        result = subprocess.run(
            [self.program, *arguments], **self._options(), stdout=subprocess.PIPE, text=True, timeout=600
        )
        assert result.returncode == status, result.stdout
        assert "Traceback" not in result.stdout, result.stdout
        return result.stdout

    def install(self, repository):
        return self.run("plugins", "install", repository.as_uri(), "--enable")

    def install_offline(self, repository):
        """Later releases' installer needs the internet, and does no more for this plugin than this."""
        git(self.folder, "clone", "--quiet", repository, self.plugin)
        self.configure(plugins={"enabled": [NAME]})

    def add_plugin(self, source):
        """Enable a second plugin, made of this source."""
        folder = self.home / "plugins" / "other"
        folder.mkdir()
        (folder / "plugin.yaml").write_text("name: other\n")
        (folder / "__init__.py").write_text(textwrap.dedent(source))
        self.configure(plugins={"enabled": ["other", NAME]})

    def hide(self, *modules_and_name):
        """Make a name, or several with spaces between, vanish from these modules for the shim alone."""
        *modules, name = modules_and_name
        self.add_plugin(
            f"""
            import contextlib, importlib, sys, types

            class Renamed(types.ModuleType):
                def __getattribute__(self, name):
                    if name in {name.split()!r} and "radio_dm_gateway" in sys._getframe(1).f_globals["__name__"]:
                        raise AttributeError(name)
                    return super().__getattribute__(name)

            def register(ctx):
                for module in {modules!r}:
                    with contextlib.suppress(ImportError):
                        importlib.import_module(module).__class__ = Renamed
            """
        )

    def start(self):
        (self.home / "gateway_state.json").unlink(missing_ok=True)
        with (self.folder / "gateway.out").open("a") as output:
            command = [self.program, "gateway", "run"]
            self.gateway = subprocess.Popen(command, **self._options(), stdout=output, start_new_session=True)

    def stop(self):
        if self.gateway:
            self.gateway.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.gateway.wait(30)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.gateway.pid, signal.SIGKILL)
            self.gateway.wait()
            self.gateway = None

    def platform(self):
        """What Hermes says of the platform: its state and error_message."""
        try:
            return json.loads((self.home / "gateway_state.json").read_text())["platforms"][NAME]
        except (FileNotFoundError, KeyError):
            return {}

    def wait_until(self, state):
        def reached():
            exited = self.gateway.poll() is not None
            if self.platform().get("state") == state:
                return True
            assert not exited, "Hermes exited"

        wait_for(reached, f"the platform to be {state}", 300)

    def child(self):
        """The running `serve` process, or None."""
        for process in psutil.Process(self.gateway.pid).children():
            with contextlib.suppress(psutil.Error):
                if process.cmdline()[1:] == ["serve"]:
                    return process
        return None

    def running_binary(self):
        with contextlib.suppress(psutil.Error):
            child = self.child()
            return child and Path(child.cmdline()[0])

    def builds(self):
        return sorted(self.data.glob("builds/*"))

    def log(self):
        paths = [self.folder / "gateway.out", self.home / "logs" / "agent.log"]
        return "".join(path.read_text() for path in paths if path.exists())

    def logged_our_traceback(self):
        return f'File "{self.plugin}' in self.log()

    def _options(self):
        return {"env": self.environment, "cwd": self.folder, "stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT}
