#!/usr/bin/env python3
"""Unpacks packages of Debian sid, without what they depend on, into a new folder.

    scripts/unpack_package.py PACKAGE... FOLDER
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from suites.root import Root


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("packages", nargs="+")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    folder = options.folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Beside the folder, so that it appears whole or not at all.
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        root = Root(Path(scratch))
        root.fetch_index()
        root.apt("download", *options.packages)
        for archive in root.folder.glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", archive, root.folder / "unpacked"], check=True)
        (root.folder / "unpacked").rename(folder)


if __name__ == "__main__":
    main()
