"""The commands that need no agent, through real OpenClaw."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

from openclaw.rig import WITH_FIXTURE, OpenClaw
from support.alerts import call_for_help, settings_for
from support.hermes import NAME
from support.model import Model


def test_help_is_called_on_both_radios_with_the_model_stopped(tarball, start_sim, start_chat, tmp_path, cleanup):
    with contextlib.closing(Model()) as stopped:
        openclaw = OpenClaw(tmp_path, stopped)
    cleanup.callback(openclaw.kill)
    openclaw.install(tarball)
    sims = {radio: start_sim("--radio", radio, "--people", "2") for radio in ("meshtastic", "meshcore")}
    accounts = {radio: settings_for(sim) | {"alert_to": f"pager:{radio}"} for radio, sim in sims.items()}
    openclaw.configure(
        plugins=WITH_FIXTURE,
        channels={NAME: {"delivery": "confirmed", "accounts": accounts}, "pager": {"enabled": True}},
    )
    openclaw.start()
    stories = [
        (*(start_chat(person, sim.base) for person in sim.people), openclaw.state / f"pager-{radio}")
        for radio, sim in sims.items()
    ]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda story: call_for_help(*story), stories))
