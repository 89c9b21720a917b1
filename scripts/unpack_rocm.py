#!/usr/bin/env python3
"""Unpacks ROCm 6's HIP headers and device libraries from Debian sid into .tools/hip, where the build finds them.

On Debian they come through apt. Elsewhere they come from $DEBIAN_MIRROR, or from Debian's own.
"""

import hashlib
import lzma
import os
import platform
import shutil
import subprocess
import tempfile
from email.parser import HeaderParser
from pathlib import Path
from urllib.request import urlopen

from suites.root import RELEASE, Root

PACKAGES = "libamdhip64-dev", "rocm-device-libs-21"
FOLDER = Path(__file__).resolve().parents[1] / ".tools/hip"


def download_with_apt(folder: Path) -> None:
    root = Root(folder)
    root.fetch_index()
    root.apt("download", *PACKAGES)


def fetch(path: str) -> bytes:
    mirror = os.environ.get("DEBIAN_MIRROR", "https://deb.debian.org/debian")
    with urlopen(f"{mirror}/{path}", timeout=60) as response:
        return bytes(response.read())


def download_directly(folder: Path) -> None:
    index = lzma.decompress(fetch(f"dists/{RELEASE}/main/binary-amd64/Packages.xz")).decode().split("\n\n")
    for package in PACKAGES:
        entries = [HeaderParser().parsestr(text) for text in index if text.startswith(f"Package: {package}\n")]
        if not entries:
            raise SystemExit(f"error: Debian {RELEASE} has no package {package}.")
        contents = fetch(entries[-1]["Filename"])
        if hashlib.sha256(contents).hexdigest() != entries[-1]["SHA256"]:
            raise SystemExit(f"error: {package} was damaged on its way. Try again.")
        (folder / f"{package}.deb").write_bytes(contents)


def extract(archive: Path, folder: Path) -> None:
    # CMake reads both layers of a package, and a system may have neither ar nor xz.
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cmake", "-E", "tar", "xf", archive], cwd=folder, check=True)


def main() -> None:
    if (FOLDER / "usr/lib/llvm-21").exists():
        return
    print("Unpacking ROCm 6's headers and device libraries into .tools/hip", flush=True)
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.parent.mkdir(exist_ok=True)
    has_apt = shutil.which("apt-get") and platform.freedesktop_os_release()["ID"] == "debian"
    # Beside the folder, so that it appears whole or not at all.
    with tempfile.TemporaryDirectory(dir=FOLDER.parent) as name:
        scratch = Path(name)
        (download_with_apt if has_apt else download_directly)(scratch)
        for archive in scratch.glob("*.deb"):
            extract(archive, scratch / archive.stem)
            extract(next((scratch / archive.stem).glob("data.tar*")), scratch / "unpacked")
        (scratch / "unpacked").rename(FOLDER)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(f"{error}\nThey could not be fetched, so compiling HIP needs a ROCm here.") from error
