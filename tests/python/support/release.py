"""Releases of the working tree, for this machine's platform only."""

import subprocess
import sys
from pathlib import Path

import yaml

from support import REPOSITORY

VERSION = yaml.safe_load((REPOSITORY / "plugin.yaml").read_text())["version"]
NEXT_VERSION = f"{int(VERSION.split('.')[0]) + 1}.0.0"


def this_platform():
    system, processor = subprocess.check_output(["go", "env", "GOOS", "GOARCH"], text=True).split()
    return f"{system}-{'armv6' if processor == 'arm' else processor}"


def pack(tree):
    """Fill the tree's dist folder."""
    tools = Path(sys.prefix).parent
    subprocess.run(["make", "dist", f"PLATFORMS={this_platform()}", f"TOOLS={tools}"], cwd=tree, check=True)


def raise_version(tree):
    for name in ("plugin.yaml", "cmd/radio-dm-gateway/main.go"):
        (tree / name).write_text((tree / name).read_text().replace(VERSION, NEXT_VERSION))
