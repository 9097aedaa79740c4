"""An owner who types the commands of docs/install.md, which are read from that page."""

import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pexpect

from support import REPOSITORY

_PAGE = (REPOSITORY / "docs" / "install.md").read_text()


def commands(heading, row=None):
    """The lines of the section's code block, or the command in that row of its table."""
    section = re.search(rf"^#+ {heading}\n(.*?)(?=^#|\Z)", _PAGE, re.MULTILINE | re.DOTALL)[1]
    if row:
        return [re.search(rf"^\| {row} \| `(.+)` \|$", section, re.MULTILINE)[1]]
    return re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1].splitlines()


class Owner:
    """A shell beside a Hermes, with a few ordinary programs on its path, and no Go."""

    def __init__(self, hermes, cleanup):
        self.hermes = hermes
        self.folder = hermes.folder
        self._cleanup = cleanup
        hermes.hide_go()
        (hermes.tools / "hermes").symlink_to(hermes.program)
        for program in ("mkdir", "tar", "gzip"):
            (hermes.tools / program).symlink_to(shutil.which(program))
        (hermes.folder / ".hermes").symlink_to(hermes.home)

    def get_go(self):
        (self.hermes.tools / "go").symlink_to(Path(self.hermes.environment["GOROOT"], "bin", "go"))

    def activate_own_environment(self):
        """Make a virtual environment that sees this one's Hermes and pip, and takes what is installed."""
        environment = self.hermes.folder / "venv"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
        (packages,) = environment.glob("lib/*/site-packages")
        (packages / "shared.pth").write_text(f"{sysconfig.get_path('purelib')}\n")
        program = environment / "bin" / "hermes"
        _, script = Path(sys.executable).with_name("hermes").read_text().split("\n", 1)
        program.write_text(f"#!{environment}/bin/python\n{script}")
        program.chmod(0o755)
        self.hermes.program = program
        self.hermes.environment["PATH"] = f"{environment}/bin:{self.hermes.tools}"

    def start(self, command):
        """Type a command at a terminal, and return that terminal."""
        terminal = pexpect.spawn(
            "/bin/sh", ["-c", command], cwd=self.folder, env=self.hermes.environment, encoding="utf-8", timeout=600
        )
        terminal.logfile_read = sys.stdout
        self._cleanup.callback(terminal.close)
        return terminal

    def run(self, *lines, status=0):
        """Type each command, and return what the last one printed."""
        for line in lines:
            printed = finish(self.start(line), status)
        return printed

    def restart(self):
        """Ctrl-C, and `hermes gateway run` again."""
        self.hermes.stop()
        self.hermes.start()


def finish(terminal, status=0):
    printed = terminal.read()
    assert terminal.wait() == status
    assert "Traceback" not in printed
    return printed
