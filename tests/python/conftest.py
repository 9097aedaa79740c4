import contextlib
import fcntl
import os
import subprocess

import pytest

pytest.register_assert_rewrite("support")

from support import REPOSITORY  # noqa: E402
from support.sim import Chat, Sim  # noqa: E402


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """made_once(name, make) returns a folder that make(folder) filled once for all of a run's workers."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent

    def made(name, make):
        folder, done = shared / name, shared / f"{name}.done"
        with (shared / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not done.exists():
                assert not folder.exists(), f"making {name} has already failed in this run"
                folder.mkdir()
                make(folder)
                done.touch()
        return folder

    return made


@pytest.fixture(scope="session")
def binary(made_once):
    """The path of radio-dm-gateway, built from the working tree."""

    def build(folder):
        command = ["go", "build", "-trimpath", "-o", folder, "./cmd/radio-dm-gateway"]
        subprocess.run(command, cwd=REPOSITORY, env={**os.environ, "CGO_ENABLED": "0"}, check=True)

    return made_once("binary", build) / "radio-dm-gateway"


@pytest.fixture
def cleanup():
    """An ExitStack that unwinds when the test ends."""
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def start_sim(binary, cleanup):
    """start_sim(*flags) returns a Sim that is ready."""
    return lambda *flags: cleanup.enter_context(contextlib.closing(Sim(binary, *flags)))


@pytest.fixture
def sim(start_sim):
    """A simulated mesh with default flags."""
    return start_sim()


@pytest.fixture
def start_chat(binary, cleanup):
    """start_chat(radio, peer) returns a Chat; both are radio events of a Sim."""
    return lambda radio, peer: cleanup.enter_context(contextlib.closing(Chat(binary, radio, peer)))
