"""`demo` with piped input, and the example that embeds the gateway."""

import os
import subprocess

from support import REPOSITORY, wait_for


def demo(binary, folder, lines, *flags):
    """Return the answers. The folder serves as home and for temporary files, and must stay empty."""
    environment = {"HOME": str(folder), "TMPDIR": str(folder), "MESHTASTIC_MAX_CHUNKS": "not for the demo"}
    result = subprocess.run(
        [binary, "demo", *flags],
        input=lines,
        cwd=folder,
        env=environment,
        capture_output=True,
        encoding="utf-8",
        timeout=240,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    assert "stand-in" in result.stderr
    assert list(folder.iterdir()) == []
    return [line for line in result.stdout.splitlines() if line and not line.startswith(" ")]


def test_the_demo_answers_and_asks_for_approval(binary, tmp_path):
    plain, question, verdict = demo(binary, tmp_path, "hello\r\n\nbackup\n/approve")
    assert plain == "You said: hello"
    assert question.startswith("Reply /approve or /deny (once only). Run: rm -r ")
    assert verdict.startswith("Approved.")


def test_the_demo_waits_for_every_part_of_a_long_answer(binary, tmp_path):
    answers = demo(binary, tmp_path, "long\n")
    assert [answer[:3] for answer in answers] == ["1/4", "2/4", "3/4", "4/4"]


def test_the_demo_keeps_escape_sequences_out_of_the_terminal(binary, tmp_path):
    (answer,) = demo(binary, tmp_path, "a\x1b[2Jb\n", "--delivery", "timed")
    assert answer.startswith("You said: a")
    assert "\x1b" not in answer


def test_the_embedding_example_answers_in_capitals(binary, sim, start_chat, cleanup, tmp_path):
    subprocess.run(["go", "build", "-o", tmp_path, "./examples/embed"], cwd=REPOSITORY, check=True)
    person = sim.people[0]
    command = [tmp_path / "embed", sim.base["url"], person["node"], tmp_path / "data"]
    environment = {"PATH": os.fspath(binary.parent)}
    example = cleanup.enter_context(subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True))
    cleanup.callback(example.kill)
    assert any(f"answering as {sim.base['node']}" in line for line in example.stderr)

    chat = start_chat(person, sim.base)
    chat.say("anyone there?")
    assert wait_for(chat.received, "the answer") == ["ANYONE THERE?"]

    example.kill()
    wait_for(lambda: not (tmp_path / "data" / "control.sock").exists(), "the gateway to follow its host")
