"""Meshtastic's official Python client against the simulator."""

import base64
import queue
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from meshtastic.serial_interface import SerialInterface
from meshtastic.tcp_interface import TCPInterface
from pubsub import pub
from support import wait_for

PATIENCE = 60


@pytest.fixture
def connect(cleanup):
    """connect(radio) returns the library's interface and a queue of the texts that it receives."""

    def connect(radio):
        url = urlsplit(radio["url"])
        client = (
            SerialInterface(url.path) if url.scheme == "serial" else TCPInterface(url.hostname, portNumber=url.port)
        )
        cleanup.callback(client.close)
        texts = queue.Queue()

        def on_text(packet, interface):
            if interface is client:
                texts.put(packet)

        pub.subscribe(on_text, "meshtastic.receive.text")
        cleanup.callback(pub.unsubscribe, on_text, "meshtastic.receive.text")
        return client, texts

    return connect


def send(client, text, radio):
    """Return a queue that gets the first ACK or NAK."""
    answers = queue.Queue()
    client.sendData(
        text.encode(), radio["node"], portNum=1, wantAck=True, onResponse=answers.put, onResponseAckPermitted=True
    )
    return answers


def verdict(answers):
    answer = answers.get(timeout=PATIENCE)
    return answer["fromId"], answer["decoded"]["routing"]["errorReason"]


@pytest.mark.parametrize("flags", [[], ["--pty"], ["--firmware", "2.8"]], ids=["tcp", "pty", "2.8"])
def test_two_clients_exchange_acknowledged_messages(start_sim, connect, flags):
    sim = start_sim(*flags)
    ends = [(radio, *connect(radio)) for radio in (sim.base, sim.people[0])]
    for (sender, client, _), (reader, _, texts) in (ends, ends[::-1]):
        text = f"grüße von {sender['role']}"
        assert verdict(send(client, text, reader)) == (reader["node"], "NONE")
        packet = texts.get(timeout=PATIENCE)
        assert (packet["fromId"], packet["decoded"]["text"]) == (sender["node"], text)
        assert (packet["pkiEncrypted"], packet["publicKey"]) == (True, sender["key"])


def test_the_library_reads_the_radio_and_its_crowd(start_sim, connect):
    sim = start_sim("--nodes", "250", "--preset", "busy")
    client, _ = connect(sim.base)
    config = client.localNode.localConfig
    assert client.getMyUser()["id"] == sim.base["node"]
    assert base64.b64encode(config.security.public_key).decode() == sim.base["key"]
    assert config.lora.ModemPreset.Name(config.lora.modem_preset) == "MEDIUM_FAST"
    assert len(client.nodes) == 250 + 4  # the base, two relays and the person
    assert sum("latitude" in node.get("position", {}) for node in client.nodes.values()) == 250


def test_a_text_over_the_size_limit_is_refused(sim, connect):
    client, _ = connect(sim.people[0])
    assert verdict(send(client, "x" * 221, sim.base)) == (sim.people[0]["node"], "TOO_LARGE")


@pytest.mark.parametrize("flags", [[], ["--pty"]], ids=["tcp", "pty"])
def test_the_command_line_client_reaches_sim_chat(start_sim, start_chat, flags):
    sim = start_sim(*flags)
    person = sim.people[0]
    chat = start_chat(person, sim.base)
    url = urlsplit(sim.base["url"])
    radio = ["--port", url.path] if url.scheme == "serial" else ["--host", url.netloc]
    command = [sys.executable, "-m", "meshtastic", *radio, "--dest", person["node"], "--sendtext", "hello", "--ack"]
    output = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=True).stdout
    assert "Received an ACK" in output
    wait_for(lambda: chat.received() == ["hello"], "the text")
    wait_for(lambda: sim.sent_by(sim.base), "the simulator's record")
    assert sim.sent_by(sim.base) == [{"event": "sent", "from": sim.base["node"], "to": person["node"], "text": "hello"}]


def test_sim_chat_keeps_the_gap_so_that_every_line_arrives(start_sim, start_chat, connect):
    sim = start_sim("--pty")
    _, texts = connect(sim.base)
    chat = start_chat(sim.people[0], sim.base)
    lines = ["one", "two", "three"]
    chat.say("\n".join(lines))
    assert [texts.get(timeout=PATIENCE)["decoded"]["text"] for _ in lines] == lines
