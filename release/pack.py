"""Builds the binary for each platform named, and packs it with the Hermes plugin as an archive and a wheel."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

NAME = "radio-dm-gateway"
NOTICES = "THIRD-PARTY-NOTICES"
ROOT = Path(__file__).resolve().parents[1]
CONTENTS = ("__init__.py", "plugin.yaml", "hosts/__init__.py", "hosts/hermes/**/*", "LICENSE", "*.md", "docs/**/*")
LEGAL_FILE = re.compile(r"(LICEN[CS]E|COPYING|NOTICE|PATENTS)(?!.*\.go$)", re.IGNORECASE)

# The binary is static, so it suits any C library. Go needs macOS 12.
WHEEL_TAGS = {
    "linux-amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux-arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "linux-armv6": "linux_armv6l.linux_armv7l.manylinux_2_17_armv7l.musllinux_1_1_armv7l",
    "darwin-amd64": "macosx_12_0_x86_64",
    "darwin-arm64": "macosx_12_0_arm64",
    "windows-amd64": "win_amd64",
}


def go(platform: str, *arguments: str | Path) -> str:
    system, processor = platform.split("-")
    target = {"GOOS": system, "GOARCH": processor.removesuffix("v6"), "CGO_ENABLED": "0"}
    oldest_processors = {"GOAMD64": "v1", "GOARM64": "v8.0", "GOARM": "6"}
    environment = {**os.environ, **target, **oldest_processors}
    return subprocess.check_output(["go", *arguments], cwd=ROOT, env=environment, text=True)


def notices(platforms: list[str]) -> str:
    """The licence texts of Go and of every module that one of the binaries links."""
    template = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}\t{{$.Dir}}{{end}}{{end}}"
    go_root, go_version = go(platforms[0], "env", "GOROOT", "GOVERSION").splitlines()
    folders = {f"The Go runtime and standard library, {go_version}": {Path(go_root)}}
    linked = "".join(go(platform, "list", "-deps", "-f", template, f"./cmd/{NAME}") for platform in platforms)
    for line in sorted(linked.splitlines()):
        module, top, package = line.split("\t")
        # A package that was taken from elsewhere has its own licence, below the module's.
        above = (Path(package), *Path(package).parents)
        folders.setdefault(module, set()).update(folder for folder in above if folder.is_relative_to(top))
    sections = [f"The {NAME} binaries are built with the following software.\n"]
    for module, places in folders.items():
        named = (path for place in places for path in place.iterdir() if LEGAL_FILE.match(path.name))
        files = sorted(filter(Path.is_file, named))
        if not files:
            sys.exit(f"{module} has no licence file in {min(places)}, so it cannot be shipped.")
        sections += [f"==== {module} ====\n", *(path.read_text(encoding="utf-8") for path in files)]
    # Some modules only point to this licence, which asks for its whole text. Go's own tree has a copy.
    apache = Path(go_root, "src/cmd/vendor/github.com/google/pprof/LICENSE").read_text(encoding="utf-8")
    return "\n".join([*sections, "==== The Apache License, where it is named above ====\n", apache])


def stage(platform: str, binaries: Path, plugin: Path) -> None:
    """Fill a folder that Hermes can load as it is."""
    suffix = ".exe" if platform.startswith("windows") else ""
    built = binaries / f"{NAME}-{platform.removesuffix('v6')}{suffix}"
    go(platform, "build", "-trimpath", "-ldflags=-s -w", "-o", built, f"./cmd/{NAME}")
    (plugin / "bin").mkdir(parents=True)
    shutil.copy(built, plugin / "bin" / f"{NAME}{suffix}")
    shutil.copy(binaries / NOTICES, plugin)
    for pattern in CONTENTS:
        for path in ROOT.glob(pattern):
            if path.is_file() and path.suffix != ".pyc":
                copy = plugin / path.relative_to(ROOT)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, copy)


def pack(platform: str, binaries: Path, output: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        stage(platform, binaries, work / NAME)

        shutil.copy(ROOT / "release" / "wheel.toml", work / "pyproject.toml")
        run_tool(work, "hatchling", "build", "--target", "wheel", "--directory", output)
        (untagged,) = output.glob("*-any.whl")
        run_tool(work, "wheel", "tags", "--remove", "--platform-tag", WHEEL_TAGS[platform], untagged)

        version = run_tool(work, "hatchling", "version").strip()
        kind = "zip" if platform.startswith("windows") else "gztar"
        shutil.make_archive(f"{output}/{NAME}-{version}-{platform}", kind, work, NAME, owner="root", group="root")


def run_tool(folder: Path, *arguments: str | Path) -> str:
    result = subprocess.run([sys.executable, "-m", *arguments], cwd=folder, text=True, capture_output=True, check=False)
    if result.returncode:
        sys.exit(result.stderr)
    return result.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binaries", type=Path, required=True, help="gets the bare binaries and their notices")
    parser.add_argument("--output", type=Path, required=True, help="gets the archives and wheels")
    parser.add_argument("platforms", nargs="+", choices=WHEEL_TAGS)
    arguments = parser.parse_args()
    arguments.binaries.mkdir(parents=True, exist_ok=True)
    (arguments.binaries / NOTICES).write_text(notices(arguments.platforms), encoding="utf-8")
    for platform in arguments.platforms:
        print(f"Packing for {platform}", flush=True)
        pack(platform, arguments.binaries.resolve(), arguments.output.resolve())


if __name__ == "__main__":
    main()
