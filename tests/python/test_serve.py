"""The built binary's `serve`, as any host meets it."""

import contextlib
import json
import socket

import pytest
from support import wait_for
from support.serve import Serve

MIB = 1 << 20


@pytest.fixture
def start_serve(binary, cleanup):
    return lambda **options: cleanup.enter_context(contextlib.closing(Serve(binary, **options)))


@pytest.fixture
def serve(start_serve):
    return start_serve()


@pytest.fixture
def settings(sim):
    return {"url": sim.base["url"], "allowed_nodes": [sim.people[0]["node"]]}


@pytest.fixture
def chat(sim, start_chat):
    return start_chat(sim.people[0], sim.base)


def exchange(serve, chat, text, reply):
    chat.say(text)
    (message,) = wait_for(lambda: [m for m in serve.calls("handle_message") if m["text"] == text], "the message")
    result = serve.call("send", node=message["node"], turn=message["turn"], text=reply)["result"]
    assert serve.call("end_turn", node=message["node"], turn=message["turn"], failed=False)["result"] == {}
    return result


def test_a_message_is_answered_and_no_text_is_logged_or_stored(serve, sim, settings, chat, tmp_path):
    assert serve.connect(tmp_path, **settings)["result"]["node"] == sim.base["node"]
    assert exchange(serve, chat, "ptarmigan?", "dotterel")["queued"]
    assert wait_for(chat.received, "the answer") == ["dotterel"]
    assert wait_for(lambda: serve.calls("delivery"), "the report")[0]["status"] == "delivered"
    assert serve.end() == 0

    rows = json.loads((tmp_path / "nodes.json").read_text())
    assert [(row["direction"], row["bytes"]) for row in rows] == [("in", 10), ("out", 8)]
    kept = serve.log() + "".join(path.read_text() for path in tmp_path.rglob("*") if path.is_file())
    assert "ptarmigan" not in kept
    assert "dotterel" not in kept


def test_bad_lines_get_errors_and_a_reply_of_nearly_a_mebibyte_is_cut(serve, settings, chat, tmp_path):
    serve.connect(tmp_path, **settings)
    for line in (b"hello", b"\xff\xfe", b"{}", b"[]", b"x" * 8 * MIB):
        serve.write(line)
    assert serve.call("send", node="!aabbccdd", text="x" * MIB)["error"]["code"] == -32600
    assert serve.call("send", node=7)["error"]["code"] == -32602
    assert serve.call("nonesuch")["error"]["code"] == -32601
    unnamed = [line["error"]["code"] for line in serve.lines if line.get("id", 0) is None]
    assert unnamed == [-32700, -32700, -32600, -32600, -32600]

    result = exchange(serve, chat, "all of it", "word " * (MIB // 5 - 100))
    assert (result["queued"], result["parts"], result["cut"]) == (True, 4, True)


def test_a_host_that_stops_reading_holds_up_neither_the_radio_nor_the_exit(start_serve, settings, chat, tmp_path):
    serve = start_serve(reading=False)
    serve.begin("connect", protocol=1, data_dir=str(tmp_path), settings=settings)
    wait_for((tmp_path / "control.sock").exists, "the gateway")
    serve.write(b"?\n" * 40_000)  # The errors and their log lines overfill both pipes and both spools.
    chat.say("/ping")
    wait_for(chat.received, "the gateway's own answer")
    assert serve.end() == 0


def test_it_ends_cleanly_when_stdout_is_closed(start_serve):
    serve = start_serve(reading=False)
    serve.process.stdout.close()
    serve.begin("status")
    assert serve.process.wait(60) == 0


def test_sigterm_releases_the_folder(serve, settings, tmp_path):
    serve.connect(tmp_path, **settings)
    serve.process.terminate()
    assert serve.process.wait(60) == 0
    assert not (tmp_path / "control.sock").exists()


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({}, ["url"]),
        ({"url": "udp://radio"}, ["url", "udp://"]),
        ({"url": "tcp://127.0.0.1:1", "max_chunks": "many"}, ["max_chunks", "many"]),
        ({"url": "tcp://127.0.0.1:1", "allowed_nodes": "*"}, ["allowed_nodes", "*"]),
    ],
)
def test_an_unreadable_setting_is_named_and_nothing_is_stored(serve, tmp_path, given, named):
    error = serve.connect(tmp_path / "data", **given)["error"]
    assert all(word in error["message"] for word in named)
    assert error["data"] == {"retryable": False}
    assert not (tmp_path / "data").exists()


def test_a_radio_that_is_off_is_worth_another_try(serve, settings, tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        error = serve.connect(tmp_path, url=f"tcp://127.0.0.1:{unused.getsockname()[1]}")["error"]
    assert error["data"] == {"retryable": True}
    assert "result" in serve.connect(tmp_path, **settings)


def test_a_second_gateway_is_told_who_has_the_folder_and_gets_it_after_a_kill(start_serve, settings, tmp_path):
    first, second = start_serve(), start_serve()
    first.connect(tmp_path, **settings)
    error = second.connect(tmp_path, **settings)["error"]
    assert f"process {first.process.pid}" in error["message"]
    assert error["data"] == {"retryable": True}
    assert first.call("status")["result"]["up"]

    first.process.kill()
    first.process.wait()
    assert "result" in second.connect(tmp_path, **settings)
    assert "control socket" not in second.log()


def test_a_damaged_record_is_left_alone_and_damaged_pins_refuse_connect(serve, settings, chat, tmp_path):
    record = tmp_path / "nodes.json"
    record.write_bytes(b"[{\xff")
    serve.connect(tmp_path, **settings)
    exchange(serve, chat, "hello", "hi")
    wait_for(chat.received, "the answer")
    serve.call("disconnect")
    assert record.read_bytes() == b"[{\xff"
    assert serve.log().count("left as it is") == 1

    documents = [path for path in tmp_path.rglob("*.json") if path != record]
    for path in documents:
        path.write_text("{")
    error = serve.connect(tmp_path, **settings)["error"]
    (named,) = [path for path in documents if str(path) in error["message"]]
    assert named.read_text() == "{"
    assert error["data"] == {"retryable": False}
