"""Times each tool from the official MCP client, on a mesh of 800 nodes. Run it with `make bench-tools`."""

import asyncio
import contextlib
import statistics
import sys
import tempfile
import time
from pathlib import Path

from support.mcp_client import call, connect
from support.serve import Serve
from support.sim import Sim

CALLS = 200
TARGET_MS = 50


async def measure(binary, folder, node):
    cases = [
        ("radio_status", {}),
        ("radio_nodes", {}),
        ("radio_nodes", {"limit": 200, "search": "stranger"}),
        ("radio_packets", {"limit": 200}),
        ("radio_digest", {"limit": 200}),
        ("radio_send", {"node": node, "text": "Tea at six"}),
    ]
    met = True
    async with connect(binary, "--data-dir", folder) as client:
        await client.list_tools()
        print(f"{'tool':45}{'calls':>6}{'rows':>6}{'median':>10}{'slowest':>10}")
        for name, arguments in cases:
            times = []
            # A node takes ten waiting notices, and a refusal would be no measure of a send.
            for _ in range(10 if name == "radio_send" else CALLS):
                start = time.perf_counter()
                result = await call(client, name, **arguments)
                times.append((time.perf_counter() - start) * 1000)
                assert "error" not in result, result
            label = " ".join([name, *(f"{key}={arguments[key]}" for key in ("limit", "search") if key in arguments)])
            rows, median, slowest = len(result.get("items", ())), statistics.median(times), max(times)
            met &= slowest < TARGET_MS
            print(f"{label:45}{len(times):6}{rows:6}{median:7.1f} ms{slowest:7.1f} ms")
    print(f"Every call under {TARGET_MS} ms: {'met' if met else 'MISSED'}")
    return met


def main(binary):
    with (
        tempfile.TemporaryDirectory(dir=binary.parent) as folder,
        contextlib.closing(Sim(binary, "--nodes", "800")) as sim,
        contextlib.closing(Serve(binary)) as serve,
    ):
        node, key = sim.people[0]["node"], sim.people[0]["key"]
        settings = {"allowed_nodes": f"{node}={key}", "notify_nodes": node, "digest_channels": 0}
        serve.connect(folder, url=sim.base["url"], delivery="confirmed", **settings)
        time.sleep(30)  # So that the strangers have been heard.
        return asyncio.run(measure(binary, folder, node))


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1]).resolve()))
