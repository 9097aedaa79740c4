"""Times the status page, whose address is on stdin, in headless Chromium."""

import itertools
import json
import shutil

from playwright.sync_api import Page, sync_playwright

LOADS = 7
REFRESHES = 9
# The time at which the first frame with a node in it has been painted.
DRAWN = """() => document.querySelector("#nodes .pill") &&
  new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"""
FETCHED = """() => performance.getEntriesByType("resource")
  .filter((r) => r.name.endsWith("/status")).map((r) => r.duration)"""


def load(tab: Page, address: str) -> float:
    tab.goto(address, wait_until="commit")
    return float(tab.wait_for_function(DRAWN).json_value()) / 1000


def processor_time(tab: Page, address: str) -> float:
    """What the browser's main thread takes of the processor for one load, however busy the machine is."""
    fresh = tab.context.new_page()
    session = fresh.context.new_cdp_session(fresh)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    load(fresh, address)
    (spent,) = [m["value"] for m in session.send("Performance.getMetrics")["metrics"] if m["name"] == "TaskDuration"]
    fresh.close()
    return float(spent)


def refreshes(tab: Page) -> list[float]:
    """What the browser's main thread spends from one answer of the server to the next."""
    session = tab.context.new_cdp_session(tab)
    session.send("Performance.enable")
    spent = []
    for _ in range(REFRESHES + 1):
        tab.wait_for_event("response")
        tab.wait_for_timeout(600)
        spent += [m["value"] for m in session.send("Performance.getMetrics")["metrics"] if m["name"] == "TaskDuration"]
    return [after - before for before, after in itertools.pairwise(spent)]


with sync_playwright() as playwright:
    address = input()
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])
    tab = browser.new_context().new_page()
    measures = {
        "opened to drawn": [load(tab, address) for _ in range(LOADS)],
        "the browser's processor time for that": [processor_time(tab, address) for _ in range(3)],
        "the browser's work a refresh": refreshes(tab),
    }
    measures["the server's answer"] = [milliseconds / 1000 for milliseconds in tab.evaluate(FETCHED)]
    print(json.dumps([{"name": name, "seconds": seconds} for name, seconds in measures.items()]))
