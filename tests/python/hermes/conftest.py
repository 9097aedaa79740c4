import contextlib
import os
import shutil

import pytest
from support.clients import OFFICIAL_CLIENTS
from support.hermes import NAME, Hermes, publish_working_tree
from support.model import Model
from support.station import Station

RADIO = os.getenv("RADIO_UNDER_TEST", "meshtastic")


@pytest.fixture(scope="session")
def repository(made_once, binary):
    """The working tree as a git repository. Building `binary` first has fetched the Go modules."""
    return made_once("repository", publish_working_tree)


@pytest.fixture(scope="session")
def installed_home(made_once, repository):
    """A Hermes home in which the plugin has been installed and built, to be copied."""

    def install(folder):
        hermes = Hermes(folder)
        hermes.install_offline(repository)
        hermes.run(NAME, "build")

    return made_once("installed", install) / "hermes"


@pytest.fixture
def bare_hermes(tmp_path_factory):
    # The folder's name is short, since paths under it must fit an approval question.
    hermes = Hermes(tmp_path_factory.mktemp("h"))
    yield hermes
    hermes.stop()
    print(hermes.log())


@pytest.fixture
def hermes(bare_hermes, installed_home):
    shutil.copytree(installed_home, bare_hermes.home, dirs_exist_ok=True, symlinks=True)
    return bare_hermes


@pytest.fixture
def make_station(start_sim, start_chat, cleanup):
    """make_station(hermes) returns a Station that has not been started."""

    def make(hermes, delivery="confirmed", chat=start_chat, radio=RADIO, people=1):
        sim = start_sim("--radio", radio, "--walk", "--people", str(people))
        station = Station(hermes, cleanup.enter_context(contextlib.closing(Model())), sim, delivery)
        station.chat = chat(station.person, sim.base)
        cleanup.callback(hermes.stop)
        return station

    return make


@pytest.fixture
def official_client(cleanup):
    """Like start_chat, with the client that the radio's makers publish."""
    return lambda radio, peer: cleanup.enter_context(contextlib.closing(OFFICIAL_CLIENTS[RADIO](radio, peer)))


@pytest.fixture(params=["timed", "confirmed"])
def delivery(request):
    return request.param


@pytest.fixture
def station(make_station, hermes):
    """A running Station, at the quicker pace."""
    return make_station(hermes).start()


@pytest.fixture
def victim(bare_hermes):
    """victim(name) makes a folder where the agent works. Whether it survives shows whether a command ran."""

    def make(name):
        (bare_hermes.folder / name).mkdir()
        return bare_hermes.folder / name

    return make
