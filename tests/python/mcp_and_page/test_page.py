"""The status page, in headless Chromium."""

import contextlib
import json
import os
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright
from support import REPOSITORY, wait_for
from support.serve import Serve

expect.set_options(timeout=60_000)


@pytest.fixture
def tab(cleanup):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.getenv("CI") else pytest.skip)("there is no chromium on the PATH")
    playwright = cleanup.enter_context(sync_playwright())
    browser = cleanup.enter_context(playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"]))
    tab = browser.new_page(viewport={"width": 340, "height": 700})
    faults = []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", lambda message: "net::ERR_" in message.text or faults.append(message.text))
    tab.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
    yield tab
    assert faults == []


@pytest.fixture
def server(binary, cleanup, tmp_path):
    process = subprocess.Popen([binary, "page", "--data-dir", tmp_path], stdout=subprocess.PIPE, text=True)
    cleanup.enter_context(process)
    cleanup.callback(process.terminate)
    return process


def fits_its_width(tab):
    return tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("family", ["meshtastic", "meshcore"])
def test_it_follows_the_gateway_live(binary, start_sim, start_chat, cleanup, tmp_path, server, tab, family):
    sim = start_sim("--radio", family, "--people", "2", "--walk")
    node = sim.people[0]["node"]
    tab.goto(server.stdout.readline())
    expect(tab.locator("#link")).to_have_text("No gateway")

    serve = cleanup.enter_context(contextlib.closing(Serve(binary)))
    serve.connect(tmp_path, url=sim.base["url"], allowed_nodes=node, delivery="confirmed")
    expect(tab.locator("#link")).to_have_text("Link up")
    expect(tab.locator("#nodes .pill")).to_have_text("Idle")

    start_chat(sim.people[0], sim.base).say("private words")
    turn = wait_for(lambda: serve.calls("handle_message"), "the message")[0]["turn"]
    expect(tab.locator("#nodes .pill")).to_have_text("Busy")
    start_chat(sim.people[1], sim.base).say("private words")
    expect(tab.locator("#drops")).to_contain_text("Sender not allowed")

    sim.walk("away")
    serve.call("send", node=node, turn=turn, text="private words " * 18)
    expect(tab.locator("#nodes")).to_contain_text("0 of 2 parts arrived")
    expect(tab.locator("#timeline i.try").first).to_be_visible()
    expect(tab.get_by_role("img", name="on air in the last day")).to_be_visible()
    tab.locator("#timeline summary").click()
    expect(tab.locator("#timeline dl")).to_contain_text("Part 1, try 1.")
    assert "private" not in tab.content()
    assert fits_its_width(tab)

    sim.process.terminate()
    expect(tab.locator("#link")).to_have_text("Link down")
    expect(tab.locator("#nodes")).to_contain_text("Person 1")
    expect(tab.locator("#timeline dl")).to_contain_text("The radio is not connected.")

    serve.process.kill()
    expect(tab.locator("#alerts")).to_contain_text("It was killed")
    command = [binary, "history", "--data-dir", tmp_path, "--since", "Yesterday", "--node", node.upper()]
    (exchange,) = json.loads(subprocess.check_output([*command, "--json"]))["exchanges"]
    assert (exchange["node"], exchange["outcome"], exchange["events"][0]["kind"]) == (node, "held", "heard")
    assert "Check the base radio's power" in subprocess.check_output(command, text=True)

    assert "error" in cleanup.enter_context(contextlib.closing(Serve(binary))).connect(tmp_path, url=sim.base["url"])
    expect(tab.locator("#link")).to_have_text("Cannot start")
    expect(tab.locator("#alerts")).to_contain_text("that the radio is on")
    server.terminate()
    expect(tab.locator("#link")).to_have_text("Offline")
    assert server.wait(60) == 0


def test_it_names_the_cause_and_cure_of_each_silence(server, tab, tmp_path_factory):
    """The stories take hours, so Go plays them in virtual time and saves what the server would answer."""
    views = tmp_path_factory.mktemp("views")
    play = ["go", "test", "./internal/owner/page", "-count=1", "-run", "Silence|Forty|ADay", "-views", views]
    subprocess.run(play, cwd=REPOSITORY, check=True)
    stories = {path.stem: json.loads(path.read_text()) for path in views.iterdir()}
    assert len(stories) > 30
    address, shown = server.stdout.readline(), {}
    tab.route("**/status", lambda route: route.fulfill(json=shown["view"]))
    for name, story in stories.items():
        shown.update(story)
        tab.goto(address)
        for place, texts in story["wanted"].items():
            for text in texts:
                expect(tab.locator(f"#{place}").first, name).to_contain_text(text, use_inner_text=True)
        assert fits_its_width(tab), name
    tab.unroute_all(behavior="wait")


def test_a_name_stays_text(binary, sim, cleanup, tmp_path, server, tab):
    node = sim.people[0]["node"]
    serve = cleanup.enter_context(contextlib.closing(Serve(binary)))
    serve.connect(tmp_path, url=sim.base["url"], allowed_nodes=node)
    markup = "<img src=x onerror=alert(1)><b>" + "W" * 60

    def rename(route):
        route.fulfill(json=route.fetch().json() | {"names": {node: f"{markup}\x1b\u202e"}})

    tab.route("**/status", rename)
    tab.goto(server.stdout.readline())
    expect(tab.locator("#nodes bdi")).to_have_text(f"{markup}\ufffd\ufffd")
    assert tab.locator("#nodes img, #nodes b").count() == 0
    assert fits_its_width(tab)
    tab.unroute_all(behavior="wait")
