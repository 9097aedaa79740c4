import contextlib

import pytest
from support.hermes import Hermes, publish_working_tree
from support.manual import Owner
from support.model import Model
from support.release import pack, raise_version
from support.station import Station


@pytest.fixture(scope="session")
def release(made_once):
    """The dist folder of a copy of the working tree."""

    def make(tree):
        publish_working_tree(tree)
        pack(tree)

    return made_once("release", make) / "dist"


@pytest.fixture(scope="session")
def next_release(made_once):
    """The same, with a higher version."""

    def make(tree):
        publish_working_tree(tree)
        raise_version(tree)
        pack(tree)

    return made_once("next-release", make) / "dist"


@pytest.fixture
def owner(tmp_path_factory, cleanup):
    hermes = Hermes(tmp_path_factory.mktemp("h"))
    cleanup.callback(lambda: print(hermes.log()))
    cleanup.callback(hermes.stop)
    return Owner(hermes, cleanup)


@pytest.fixture
def make_station(owner, start_sim, start_chat, cleanup):
    """make_station(*sim_flags) returns a Station whose Hermes has a model, and knows nothing of the radio."""

    def make(*flags):
        sim = start_sim("--people", "2", *flags)
        station = Station(owner.hermes, cleanup.enter_context(contextlib.closing(Model())), sim, "confirmed")
        station.chat = start_chat(station.person, sim.base)
        owner.hermes.configure(platforms={}, approvals={})
        return station

    return make
