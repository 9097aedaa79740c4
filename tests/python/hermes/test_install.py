"""Installing, building, updating and removing the plugin, as its owner does."""

import shutil
import subprocess
from unittest import mock

import yaml
from support import REPOSITORY, wait_for
from support.hermes import NAME, commit


def test_a_first_install_builds_and_connects_by_itself_and_removal_leaves_the_data(
    make_station, bare_hermes, repository
):
    hermes = bare_hermes
    station = make_station(hermes)
    assert f"hermes {NAME} build" in hermes.install(repository)
    assert hermes.builds() == []
    station.start()
    wait_for(hermes.child, "the build", 300)
    hermes.wait_until("connected")
    station.ask("Hello", "Hello yourself.")
    station.expect_nothing_else()
    assert len(hermes.builds()) == 1
    assert hermes.data.stat().st_mode & 0o077 == 0

    child = hermes.child()
    hermes.gateway.terminate()
    child.wait(60)
    hermes.stop()
    record = (hermes.data / "nodes.json").read_text()
    assert station.person["node"] in record
    hermes.run("plugins", "remove", NAME)
    assert not hermes.plugin.exists()
    assert (hermes.data / "nodes.json").read_text() == record


def test_an_update_keeps_the_old_binary_until_the_new_one_is_built(make_station, bare_hermes, repository, tmp_path):
    hermes, origin = bare_hermes, shutil.copytree(repository, tmp_path / "origin")
    station = make_station(hermes)
    hermes.install(origin)
    hermes.run(NAME, "build")
    (old,) = hermes.builds()

    def update(source):
        (origin / "cmd" / NAME / "added.go").write_text(source)
        commit(origin)
        hermes.run("plugins", "update", NAME)

    update("package main\n\nthis does not compile\n")
    station.start()
    wait_for(lambda: "could not be built" in hermes.log(), "the build to fail", 300)
    station.ask("Hello", "The old one answers.")
    assert hermes.builds() == [old]
    station.expect_nothing_else()
    hermes.stop()

    update("package main\n")
    station.start()
    assert hermes.child().cmdline()[0] == str(old)
    wait_for(lambda: hermes.running_binary() not in (None, old), "the new binary to take over", 300)
    assert hermes.builds() == [hermes.running_binary()]
    hermes.wait_until("connected")
    station.ask("Hello again", "The new one answers.")
    station.expect_nothing_else()


def test_a_new_build_waits_for_notices_that_are_still_to_be_sent(make_station, hermes):
    station = make_station(hermes, "timed")
    station.set(
        allowed_nodes=[f"{station.person['node']}={station.person['key']}"], notify_nodes=station.person["node"]
    )
    (old,) = hermes.builds()
    (hermes.plugin / "cmd" / NAME / "added.go").write_text("package main\n")
    # Go starts only once the notices are queued.
    hermes.tools.mkdir()
    (hermes.tools / "go").write_text(
        f'#!/bin/sh\nuntil test -e ~/go-on; do sleep 0.1; done\nexec {shutil.which("go")} "$@"\n'
    )
    (hermes.tools / "go").chmod(0o755)
    hermes.environment["PATH"] = f"{hermes.tools}:{hermes.environment['PATH']}"
    home = {"platform": NAME, "chat_id": station.person["node"], "name": "Me"}
    hermes.configure(platforms={NAME: {"enabled": True, "extra": station.settings, "home_channel": home}})
    station.start()
    notices = [f"Notice {number}" for number in range(4)]
    for notice in notices:
        hermes.run("send", "--to", NAME, notice)
    (hermes.folder / "go-on").touch()
    for notice in notices:
        station.expect(notice)
    wait_for(lambda: hermes.running_binary() not in (None, old), "the new binary to take over", 300)


def test_a_first_build_that_fails_is_reported(make_station, hermes):
    shutil.rmtree(hermes.data / "builds")
    (hermes.plugin / "go.mod").write_text("this is no module\n")
    make_station(hermes)
    hermes.start()
    wait_for(lambda: hermes.log().count("could not be built") > 4, "a second try")
    hermes.wait_until("retrying")
    assert "could not be built" in hermes.platform()["error_message"]
    assert not hermes.logged_our_traceback()


def test_with_no_go_and_no_binary_it_says_what_to_install(make_station, hermes):
    shutil.rmtree(hermes.data / "builds")
    hermes.hide_go()
    assert "Install Go 1.26" in hermes.run(NAME, "build", status=1)
    make_station(hermes)
    hermes.start()
    hermes.wait_until("retrying")
    assert "Install Go 1.26" in hermes.platform()["error_message"]
    assert not hermes.logged_our_traceback()


def test_a_given_binary_needs_no_go_and_gets_no_secrets(make_station, hermes, binary):
    shutil.rmtree(hermes.data / "builds")
    hermes.hide_go()
    station = make_station(hermes)
    hermes.configure(platforms={})
    variables = {"MESHTASTIC_BINARY": binary, "MESHTASTIC_URL": station.settings["url"], "SOME_MODEL_KEY": "private"}
    variables["MESHTASTIC_ALLOWED_NODES"] = station.person["node"]
    (hermes.home / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    station.start().ask("Hello", "Set up by variables alone.")
    assert hermes.running_binary() == binary
    assert "SOME_MODEL_KEY" not in hermes.child().environ()
    station.expect_nothing_else()


def test_an_unreadable_setting_is_named(make_station, hermes):
    make_station(hermes).set(max_chunks=float("nan"))
    hermes.start()
    wait_for(lambda: "max_chunks" in hermes.log(), "the error")
    assert not hermes.logged_our_traceback()


def test_a_node_id_that_hermes_read_as_a_fraction_is_not_taken_for_another_node(make_station, hermes):
    make_station(hermes).set(allowed_nodes=[1234e005])
    hermes.start()
    wait_for(lambda: "123400000.0" in hermes.log() or hermes.platform().get("state") == "connected", "the outcome")
    assert hermes.platform().get("state") != "connected"


def test_the_manifest_declares_all_that_is_registered(bare_hermes, repository, monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY)
    from hosts.hermes.plugin import register

    register(ctx := mock.Mock())
    manifest = yaml.safe_load((REPOSITORY / "plugin.yaml").read_text())
    assert manifest["provides_tools"] == [call.kwargs["name"] for call in ctx.register_tool.mock_calls]
    assert manifest["provides_hooks"] == [call.args[0] for call in ctx.register_hook.mock_calls]
    assert manifest["provides_middleware"] == [call.args[0] for call in ctx.register_middleware.mock_calls]
    if "validate" in bare_hermes.run("plugins", "--help"):  # 0.19.0 has neither this nor the scanner that it runs.
        assert "security scan — safe" in bare_hermes.run("plugins", "validate", repository)


def test_other_commands_are_the_binarys_own(hermes):
    (built,) = hermes.builds()
    for arguments in (["--help"], ["nodes", "--help"], ["no-such-command"]):
        direct = subprocess.run([built, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert hermes.run(NAME, *arguments, status=direct.returncode) == direct.stdout


def test_a_shipped_binary_comes_before_a_build_and_gets_the_profiles_home(hermes):
    profile = hermes.home / "profiles" / "work"
    shutil.copytree(hermes.home / "plugins", profile / "plugins")
    shutil.copy(hermes.home / "config.yaml", profile)
    shipped = profile / "plugins" / NAME / "bin" / NAME
    shipped.parent.mkdir()
    shipped.write_text('#!/bin/sh\nprintf "%s|" "$HERMES_HOME" "$@"\nexit 7\n')
    shipped.chmod(0o755)
    assert hermes.run("-p", "work", NAME, "status", "--json", "a b", status=7) == f"{profile}|status|--json|a b|"
