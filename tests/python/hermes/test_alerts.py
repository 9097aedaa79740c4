"""The commands that need no agent, through real Hermes."""

import pytest
from support.alerts import call_for_help, settings_for
from support.hermes import NAME

PAGER = """
from gateway.config import Platform
from gateway.platforms.base import BasePlatformAdapter, SendResult
from hermes_constants import get_hermes_home

class Pager(BasePlatformAdapter):
    async def connect(self, **_):
        return True

    async def disconnect(self): ...

    async def get_chat_info(self, chat_id): ...

    async def send(self, chat_id, content, reply_to=None, metadata=None):
        with (get_hermes_home() / f"pager-{chat_id}").open("a") as file:
            print(content, file=file)
        return SendResult(success=True)

def register(ctx):
    ctx.register_platform("pager", "Pager", lambda config: Pager(config, Platform("pager")), lambda: True)
"""


@pytest.mark.parametrize("radio", ["meshtastic", "meshcore"])
def test_help_is_called_with_the_model_stopped(make_station, hermes, start_chat, radio):
    hermes.add_plugin(PAGER)
    station = make_station(hermes, radio=radio, people=2)
    station.model.close()
    ours = {"enabled": True, "extra": station.settings | settings_for(station.sim)}
    hermes.configure(platforms={NAME: ours, "pager": {"enabled": True}})
    station.start()
    call_for_help(station.chat, start_chat(station.sim.people[1], station.sim.base), hermes.home / "pager-home")
