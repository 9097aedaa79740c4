"""`hermes radio-dm-gateway`: `build`, and the binary's own commands."""

import argparse
import asyncio
import os
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from . import NAME, GatewayError, binary, build, settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # No argument can start with NUL, so every flag is left for the binary, --help too.
    parser.prefix_chars = "\0"
    parser.add_argument("arguments", nargs=argparse.REMAINDER)


def run(parsed: argparse.Namespace) -> NoReturn:
    arguments = parsed.arguments or ["--help"]
    try:
        if arguments == ["build"]:
            print(binary.given(settings.saved_extra()) or _built())
            sys.exit(0)
        _become(find_binary(), arguments)
    except (GatewayError, OSError) as error:
        sys.exit(str(error))


def find_binary() -> Path:
    if given := binary.given(settings.saved_extra()):
        return given
    try:
        return _built()
    except GatewayError as error:
        previous = build.latest(settings.data_dir())
        if previous is None:
            raise
        print(f"{error}\nUsing the previous build.", file=sys.stderr)
        return previous


def _built() -> Path:
    wanted = build.Build(settings.data_dir())
    if not wanted.path.exists():
        wanted.find_go()
        print(f"Building {NAME}. The first build takes a few minutes on a small computer.", file=sys.stderr)
        asyncio.run(wanted.make())
    return wanted.path


def _become(program: Path, arguments: list[str]) -> NoReturn:
    """Leave the terminal, the signals and the exit status to the program."""
    command, environment = [str(program), *arguments], settings.gateway_environment()
    try:
        if os.name == "nt":
            sys.exit(subprocess.call(command, env=environment))
        os.execve(program, command, environment)
    except OSError as error:
        raise binary.cannot_start(program, error) from error
