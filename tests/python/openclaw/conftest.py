"""One OpenClaw serves every test. Each test speaks as a new person, and so has a session of its own."""

import contextlib
import subprocess

import pytest
from openclaw.rig import WITH_FIXTURE, OpenClaw, Person
from support import REPOSITORY
from support.hermes import NAME
from support.model import Model
from support.sim import Chat, Sim

# The account "trusting" has opted out of the safe policy.
MESHES = {"ridge": ("meshtastic", 36), "valley": ("meshcore", 8), "trusting": ("meshtastic", 4)}
# The first people on the ridge, each of whom the owner has given a model of their own.
MODELS = {"toucher": "toucher/any", "coder": "fake/coder"}


def pytest_collection_modifyitems(items):
    """The life cycle ends with the plugin's removal."""
    items.sort(key=lambda item: item.path.name == "test_lifecycle.py")


@pytest.fixture(scope="session")
def model():
    with contextlib.closing(Model()) as scripted:
        yield scripted


@pytest.fixture(scope="session")
def meshes(binary):
    with contextlib.ExitStack() as stack:
        sims = {}
        # With one seed, people on different meshes would share an id.
        for seed, (account, (radio, people)) in enumerate(MESHES.items(), 1):
            flags = ["--radio", radio, "--people", str(people), "--seed", str(seed)]
            sims[account] = stack.enter_context(contextlib.closing(Sim(binary, *flags)))
        yield sims


@pytest.fixture(scope="session")
def tarball(binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pack")
    platform = subprocess.check_output(["go", "env", "GOOS", "GOARCH"], text=True).split()
    ours, foreign = folder / "-".join([NAME, *platform]), folder / f"{NAME}-windows-arm64.exe"
    ours.symlink_to(binary)
    foreign.write_text("not for this machine")
    command = ["make", "pack-openclaw", f"BINARIES={foreign} {ours}", f"OPENCLAW_OUTPUT={folder}"]
    subprocess.run(command, cwd=REPOSITORY, check=True)
    return folder / f"{NAME}-openclaw-{'-'.join(platform)}.tgz"


@pytest.fixture
def bare(model, tmp_path):
    """An OpenClaw for one test alone, without the plugin."""
    openclaw = OpenClaw(tmp_path, model)
    del openclaw.variables["MESHTASTIC_APPROVERS"]
    yield openclaw
    openclaw.kill()


@pytest.fixture(scope="session")
def installed(tarball, model, meshes, tmp_path_factory):
    openclaw = OpenClaw(tmp_path_factory.mktemp("openclaw"), model)
    openclaw.install(tarball)
    accounts = {
        account: {"url": sim.base["url"], "allowed_nodes": [person["node"] for person in sim.people]}
        for account, sim in meshes.items()
    }
    for account in ("ridge", "valley"):
        accounts[account]["guests"] = accounts[account]["allowed_nodes"][-1:]
    accounts["trusting"]["allow_unasked_commands"] = True
    accounts["valley"]["notify_nodes"] = accounts["valley"]["allowed_nodes"]
    settings = {"delivery": "confirmed", "airtime_percent": 10, "approval_parts": 3, "accounts": accounts}
    nodes = dict(zip(MODELS, accounts["ridge"]["allowed_nodes"], strict=False))
    openclaw.configure(
        plugins=WITH_FIXTURE,
        channels={NAME: settings, "modelByChannel": {NAME: {node: MODELS[name] for name, node in nodes.items()}}},
    )
    yield openclaw
    openclaw.kill()


@pytest.fixture
def openclaw(installed, model):
    if not installed.process or installed.process.poll() is not None:
        installed.start()
    model.unscripted.clear()
    start = installed.log.stat().st_size
    yield installed
    print(installed.log.read_bytes()[start:].decode(errors="replace"))
    unused = [model._steps.get() for _ in range(model._steps.qsize())]
    assert unused == []


@pytest.fixture(scope="session")
def newcomers(meshes):
    people = {account: iter(sim.people) for account, sim in meshes.items()}
    return people | {name: iter([next(people["ridge"])]) for name in MODELS}


@pytest.fixture
def meet(openclaw, binary, model, meshes, newcomers, cleanup):
    """meet(account) returns a Person who has not spoken yet, and meet(a name in MODELS) that one."""

    def next_person(account, guest=False):
        sim = meshes["ridge" if account in MODELS else account]
        radio = sim.people[-1] if guest else next(newcomers[account])
        chat = cleanup.enter_context(contextlib.closing(Chat(binary, radio, sim.base)))
        return Person(openclaw, model, sim, radio, chat)

    return next_person


@pytest.fixture
def person(meet):
    return meet("ridge")


@pytest.fixture
def mark(openclaw, request):
    """A file in the workspace for a command to make."""
    return openclaw.workspace / f"mark-{abs(hash(request.node.name)) % 10**8}"
