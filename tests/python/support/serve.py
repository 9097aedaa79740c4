"""`serve` as a child process, and the least of a host for it."""

import contextlib
import itertools
import json
import subprocess
import tempfile
import threading

from support import wait_for

# What a host with nothing to add answers.
RESULTS = {"read_command": {"command": ""}, "handle_message": {}, "stop": {}}


class Serve:
    """A running `serve`. With reading=False, nothing takes its stdout or stderr."""

    def __init__(self, binary, *, reading=True):
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        stderr = self._log if reading else subprocess.PIPE
        self.process = subprocess.Popen(
            [binary, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr, env={}
        )
        self.lines = []
        self._ids = itertools.count(1)
        self._writing = threading.Lock()
        self._reader = threading.Thread(target=self._read if reading else None, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            message = json.loads(line)
            assert message["jsonrpc"] == "2.0"
            if message.get("method") in RESULTS:
                with contextlib.suppress(OSError, ValueError):  # The test has closed stdin.
                    self._write_message(id=message["id"], result=RESULTS[message["method"]])
            self.lines.append(message)

    def write(self, line):
        with self._writing:
            self.process.stdin.write(line + b"\n")
            self.process.stdin.flush()

    def _write_message(self, **fields):
        self.write(json.dumps({"jsonrpc": "2.0", **fields}).encode())

    def begin(self, method, **params):
        """Make a call and return its id."""
        call = next(self._ids)
        self._write_message(id=call, method=method, params=params)
        return call

    def answer(self, call):
        def answers():
            return [line for line in self.lines if "method" not in line and line["id"] == call]

        return wait_for(answers, f"the answer to call {call}")[0]

    def call(self, method, **params):
        return self.answer(self.begin(method, **params))

    def connect(self, data_dir, **settings):
        return self.call("connect", protocol=1, data_dir=str(data_dir), settings=settings)

    def calls(self, method):
        """Return the params of each call of that name that the gateway has made."""
        return [line["params"] for line in self.lines if line.get("method") == method]

    def log(self):
        self._log.seek(0)
        return self._log.read().decode()

    def end(self):
        """Close stdin and return the exit status."""
        self.process.stdin.close()
        return self.process.wait(60)

    def close(self):
        self.process.kill()
        self.process.wait()
        self._reader.join()
        for file in filter(None, (self.process.stdin, self.process.stdout, self.process.stderr, self._log)):
            with contextlib.suppress(OSError):
                file.close()
