"""Stands in for the binary, and notes when each JSON-RPC line passes. Usage: tap.py RECORD BINARY serve"""

import subprocess
import sys
import threading
import time
from pathlib import Path


def relay(source, sink, sender, record):
    for line in source:
        record.write(b"%f %s %s" % (time.time(), sender, line))
        sink.write(line)
        sink.flush()
    sink.close()


def main(path, *command):
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with Path(path).open("ab", buffering=0) as record:
        threading.Thread(target=relay, args=(sys.stdin.buffer, child.stdin, b"shim", record), daemon=True).start()
        relay(child.stdout, sys.stdout.buffer, b"gateway", record)
    return child.wait()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
