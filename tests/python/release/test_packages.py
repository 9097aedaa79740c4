"""What `make dist` writes for this machine's platform."""

import hashlib
import json
import re
import subprocess
import tarfile
import zipfile

import yaml
from packaging.tags import sys_tags
from packaging.utils import parse_wheel_filename
from support import REPOSITORY
from support.hermes import NAME
from support.release import VERSION


def test_the_version_is_the_same_everywhere(binary, release):
    assert subprocess.check_output([binary, "--version"], text=True) == f"{NAME} {VERSION}\n"
    assert yaml.safe_load((REPOSITORY / "plugin.yaml").read_text())["version"] == VERSION
    assert re.search(r"^## (\d\S*)", (REPOSITORY / "CHANGELOG.md").read_text(), re.MULTILINE)[1] == VERSION
    assert [path.name.split("-")[1] for path in release.glob("*.whl")] == [VERSION]
    assert len(list(release.glob(f"{NAME}-{VERSION}-*.tar.gz"))) == 1
    with tarfile.open(*release.glob("*.tgz")) as packed:
        assert json.load(packed.extractfile("package/package.json"))["version"] == VERSION


def test_every_file_has_its_checksum(release):
    listed = {name: digest for digest, name in map(str.split, (release / "SHA256SUMS").read_text().splitlines())}
    files = [path for path in release.iterdir() if path.name != "SHA256SUMS"]
    assert len(files) == 3
    assert listed == {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def test_the_openclaw_tarball_has_the_archives_binary_and_notices(release):
    with tarfile.open(*release.glob("*.tgz")) as openclaw, tarfile.open(*release.glob("*.tar.gz")) as archive:
        (binary,) = [name for name in openclaw.getnames() if name.startswith("package/bin/")]
        assert openclaw.extractfile(binary).read() == archive.extractfile(f"{NAME}/bin/{NAME}").read()
        for name in ("LICENSE", "THIRD-PARTY-NOTICES"):
            assert openclaw.extractfile(f"package/{name}").read() == archive.extractfile(f"{NAME}/{name}").read()


def test_the_wheel_suits_this_machine_and_carries_the_whole_shim(release):
    (wheel,) = release.glob("*.whl")
    assert parse_wheel_filename(wheel.name)[3] & set(sys_tags())
    shim = [path for path in (REPOSITORY / "hosts/hermes").rglob("*") if path.is_file() and path.suffix != ".pyc"]
    with zipfile.ZipFile(wheel) as packed:
        for path in [*shim, REPOSITORY / "LICENSE"]:
            assert packed.read(f"radio_dm_gateway/{path.relative_to(REPOSITORY)}") == path.read_bytes()
        assert b"The Go Authors" in packed.read("radio_dm_gateway/THIRD-PARTY-NOTICES")


def test_the_notices_have_the_terms_of_every_module_in_the_binary(release, tmp_path):
    (archive,) = release.glob("*.tar.gz")
    with tarfile.open(archive) as packed:
        packed.extractall(tmp_path, filter="data")
    built = subprocess.check_output(["go", "version", "-m", tmp_path / NAME / "bin" / NAME], text=True)
    assert "CGO_ENABLED=0" in built
    _, *rest = re.split(r"^==== (.+) ====$", (tmp_path / NAME / "THIRD-PARTY-NOTICES").read_text(), flags=re.MULTILINE)
    terms = dict(zip(rest[::2], rest[1::2], strict=True))
    modules = re.findall(r"^\tdep\t(\S+)\t(\S+)", built, re.MULTILINE)
    assert modules
    for module, version in modules:
        assert re.search("Permission is hereby granted|Redistribution|Apache License", terms[f"{module} {version}"])


def test_hermes_finds_no_project_to_build_at_the_root():
    for name in ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "package.json"):
        assert not (REPOSITORY / name).exists()
