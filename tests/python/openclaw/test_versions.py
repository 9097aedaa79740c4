"""Releases of OpenClaw before and after the installed one."""

import shutil
import subprocess
from pathlib import Path

from openclaw.rig import Person
from support import wait_for
from support.hermes import NAME
from support.model import Gate, tool

ANNOUNCED = Path(__file__).with_name("announced")


def with_announced_sdk(tarball, folder):
    """Unpack the plugin, and have it import each module in announced/ in place of OpenClaw's own."""
    subprocess.run(["tar", "-xzf", tarball, "-C", folder], check=True)
    plugin = folder / "package"
    for source in plugin.glob("*.js"):
        text = source.read_text()
        for module in ANNOUNCED.iterdir():
            text = text.replace(f'"openclaw/plugin-sdk/{module.stem}"', f'"./announced/{module.name}"')
        source.write_text(text)
    shutil.copytree(ANNOUNCED, plugin / "announced")
    return plugin


def test_a_host_that_is_too_old_refuses_the_install(bare, tarball):
    bare.variables["OPENCLAW_COMPATIBILITY_HOST_VERSION"] = "2026.9.5"
    refusal = bare.install(tarball, status=1)
    assert ">=2026.9.6" in refusal.stdout + refusal.stderr
    assert not (bare.state / "extensions" / NAME).exists()


def test_the_announced_sdk_answers_asks_and_resumes_no_turn(bare, tarball, model, sim, start_chat, tmp_path):
    bare.install(with_announced_sdk(tarball, tmp_path))
    bare.configure(channels={NAME: {"url": sim.base["url"], "allowed_nodes": [sim.people[0]["node"]]}})
    bare.start()
    person = Person(bare, model, sim, sim.people[0], start_chat(sim.people[0], sim.base))

    slow = Gate("Lost.")
    model.will(tool("read", path="../state/openclaw.json"), tool("exec", command="touch mark"), slow)
    person.say("Make the file.")
    approve = person.expect_question("touch mark")
    # Only the permission mode that the plugin stored keeps `read` inside the workspace.
    assert "escapes" in model.heard("tool")[-1]
    person.say(approve)
    wait_for(slow.reached.is_set, "the model")
    assert (bare.workspace / "mark").exists()

    bare.crash_and_start()
    slow.opened.set()
    person.expect_like("The agent was interrupted.*")
    person.expect_nothing_else()
    person.ask("Back again?", "Yes, back.")
    assert "Make the file." in str(model.heard("user"))
    assert model.unscripted == []
