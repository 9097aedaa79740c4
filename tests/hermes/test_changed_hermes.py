"""A later Hermes that lacks something the shim leans on."""

import pytest
from support import wait_for
from support.model import tool


def hide(hermes, module, name):
    """Make a name vanish for the shim alone, as if Hermes had renamed it."""
    hermes.add_plugin(
        f"""
        import sys, types, {module} as module

        class Renamed(types.ModuleType):
            def __getattribute__(self, name):
                if name == {name!r} and "radio_dm_gateway" in sys._getframe(1).f_globals["__name__"]:
                    raise AttributeError(name)
                return super().__getattribute__(name)

        module.__class__ = Renamed

        def register(ctx):
            pass
        """
    )


@pytest.mark.parametrize("name", ["_gateway_queues", "resolve_gateway_approval"])
def test_without_what_approvals_need_they_are_denied_and_chat_goes_on(make_station, hermes, victim, name):
    hide(hermes, "tools.approval", name)
    folder = victim("old")
    station = make_station(hermes).start()
    station.model.will(tool("terminal", command="rm -r old"), "I could not.")
    station.say("Tidy up")
    station.expect("I could not.")
    assert folder.exists()
    station.ask("Still there?", "I am.")
    assert f"This Hermes has no tools.approval.{name}." in hermes.log()
    assert not hermes.logged_our_traceback()
    station.expect_nothing_else()


def test_without_what_chat_needs_it_says_so_in_a_sentence(make_station, hermes):
    hide(hermes, "gateway.platforms.base", "SendResult")
    make_station(hermes)
    hermes.start()
    wait_for(lambda: "This Hermes has no gateway.platforms.base.SendResult." in hermes.log(), "the sentence")
    assert hermes.child() is None
    assert not hermes.logged_our_traceback()
