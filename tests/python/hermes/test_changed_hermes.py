"""A later Hermes that lacks something the shim leans on."""

import pytest
from support import wait_for
from support.model import tool


@pytest.mark.parametrize("name", ["list_gateway_approvals _gateway_queues", "resolve_gateway_approval _lock"])
def test_without_what_approvals_need_they_are_denied_and_chat_goes_on(make_station, hermes, victim, name):
    hermes.hide("tools.approval", name)
    folder = victim("old")
    station = make_station(hermes).start()
    station.model.will(tool("terminal", command="rm -r old"), "I could not.")
    station.say("Tidy up")
    station.expect("I could not.")
    assert folder.exists()
    station.ask("Still there?", "I am.")
    assert any(f"This Hermes has no tools.approval.{missing}." in hermes.log() for missing in name.split())
    assert not hermes.logged_our_traceback()
    station.expect_nothing_else()


def test_without_what_chat_needs_it_says_so_in_a_sentence(make_station, hermes):
    hermes.hide("gateway.platforms.base", "SendResult")
    make_station(hermes)
    hermes.start()
    wait_for(lambda: "This Hermes has no gateway.platforms.base.SendResult." in hermes.log(), "the sentence")
    assert hermes.child() is None
    assert not hermes.logged_our_traceback()


@pytest.mark.parametrize(
    "missing",
    [("tools.approval", "tools.approval_smart", "_smart_approve"), ("gateway.session_context", "get_session_env")],
    ids=lambda missing: missing[-1],
)
def test_if_a_model_could_approve_unasked_no_message_is_taken(make_station, hermes, missing):
    hermes.hide(*missing)
    station = make_station(hermes).start()
    station.ask("Hello", "In manual mode all is well.")

    hermes.configure(approvals={"mode": "smart"})
    station.say("Tidy up")
    station.expect_like(r"The agent failed\..*")
    station.expect_nothing_else()

    hermes.stop()
    hermes.start()
    hermes.wait_until("retrying")
    assert "Set approvals.mode to manual." in hermes.platform()["error_message"]
    assert hermes.child() is None


def test_if_plain_text_could_become_a_command_unseen_the_platform_does_not_start(make_station, hermes):
    hermes.hide("gateway.platforms.base", "coerce_plaintext_gateway_command")
    with (hermes.home / "plugins" / "other" / "__init__.py").open("a") as plugin:
        plugin.write("from gateway.platforms.base import MessageEvent\nMessageEvent.allow_gateway_control = None\n")
    make_station(hermes)
    hermes.start()
    wait_for(lambda: "has no gateway.platforms.base.coerce_plaintext_gateway_command." in hermes.log(), "the sentence")
    assert hermes.child() is None
