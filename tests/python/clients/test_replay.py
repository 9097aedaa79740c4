"""`record` beside a running gateway, and `sim --replay` to a gateway and to each official client."""

import contextlib
import signal
import subprocess
import time
from urllib.parse import urlsplit

import pytest
from meshtastic.tcp_interface import TCPInterface
from pubsub import pub
from support import REPOSITORY, wait_for
from support.clients import OFFICIAL_CLIENTS
from support.serve import Serve


@pytest.mark.parametrize("family", ["meshtastic", "meshcore"])
def test_a_recording_plays_to_a_gateway_and_the_official_client(binary, start_sim, cleanup, tmp_path, family):
    def opened(thing):
        return cleanup.enter_context(contextlib.closing(thing))

    def gateway(radio, folder):
        serve = opened(Serve(binary))
        assert "result" in serve.connect(tmp_path / folder, url=radio["url"], allowed_nodes=[person["node"]])
        return serve

    sim = start_sim("--radio", family)
    (person,) = sim.people
    live = gateway(sim.base, "live")
    file = tmp_path / "mesh.jsonl"
    command = [binary, "record", file, "--data-dir", tmp_path / "live", "--host", "hermes"]
    environment = {"HERMES_HOME": str(tmp_path)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as record:
        try:
            assert "Recording" in record.stdout.readline()
            opened(OFFICIAL_CLIENTS[family](person, sim.base)).say("my secret")
            wait_for(lambda: live.calls("handle_message"), "the message")
        finally:
            record.send_signal(signal.SIGINT)
        assert record.wait(60) == 0
    saved = file.read_text()
    assert b"secret".hex() not in saved

    again = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert (again.returncode, "exists already" in again.stderr, file.read_text()) == (1, True, saved)

    replay = start_sim("--replay", file, "--speed", "100")
    assert (replay.base["node"], replay.base["key"]) == (sim.base["node"], sim.base["key"])
    played = gateway(replay.base, "played")
    assert wait_for(lambda: played.calls("handle_message"), "the replayed message")[0]["text"] == "x" * 9

    client = opened(OFFICIAL_CLIENTS[family](start_sim("--replay", file, "--speed", "100").base, person))
    assert wait_for(client.received, "the replayed text") == ["x" * 9]


def test_packets_jsonl_plays_dated_now(start_sim, cleanup):
    replay = start_sim("--replay", REPOSITORY / "internal/recording/testdata/packets.jsonl", "--speed", "100")
    packets = []

    def on_packet(packet, interface):
        packets.append(packet)

    pub.subscribe(on_packet, "meshtastic.receive")
    cleanup.callback(pub.unsubscribe, on_packet, "meshtastic.receive")
    url, before = urlsplit(replay.base["url"]), int(time.time())
    cleanup.callback(TCPInterface(url.hostname, portNumber=url.port).close)
    wait_for(lambda: len(packets) == 4 and replay.events("ended"), "the packets")
    assert [p["fromId"] for p in packets] == ["!0000a001", "!0000a001", "!0000a002", "!0000a003"]
    assert (packets[0]["decoded"]["text"], packets[1]["decoded"]["user"]["longName"]) == ("hello", "Hut")
    assert all(before - 1 <= p["rxTime"] <= time.time() for p in packets)
