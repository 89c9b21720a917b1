"""A folder of packages from a later Debian, and how to run programs from it without installing them."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

RELEASE = "sid"

# Builds a private view of this system in which the folder's usr/ lies over /usr, and its build/ is /build.
ENTER = """
set -e
view=$0/view
mount -t tmpfs tmpfs "$view"
for top in /*; do
  if [ -L "$top" ]; then cp -P "$top" "$view"; elif [ -d "$top" ]; then
    mkdir "$view$top" && mount --rbind "$top" "$view$top"
  fi
done
mount -t overlay overlay -o "lowerdir=$0/usr:/usr" "$view/usr"
mkdir -p "$view/build" && mount --bind "$0/build" "$view/build"
exec unshare --root="$view" --wd="$PWD" "$@"
"""



def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@dataclass(frozen=True)
class Root:
    folder: Path

    @property
    def archives(self) -> Path:
        return self.folder / "apt/cache/archives"

    def apt(self, *arguments: str) -> None:
        """Runs apt with a state of its own, as if nothing were installed."""
        state = self.folder / "apt"
        settings = {
            "Dir::Etc::SourceList": state / "sources.list",
            "Dir::Etc::SourceParts": os.devnull,
            "Dir::State::Lists": state / "lists",
            "Dir::State::status": os.devnull,
            "Dir::Cache": state / "cache",
            "Debug::NoLocking": "true",
            "APT::Sandbox::User": "root",
        }
        options = [f"-o{name}={value}" for name, value in settings.items()]
        subprocess.run(["apt-get", "-qq", *options, *arguments], cwd=self.folder, check=True)

    def fetch_index(self) -> None:
        """Only once, so that everything in the folder is of one day's release."""
        lists = self.folder / "apt/lists"
        if any(lists.glob("*_Packages*")):
            return
        for folder in (lists, self.archives):
            (folder / "partial").mkdir(parents=True, exist_ok=True)
        mirrors = output_of("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
        if not mirrors:
            raise SystemExit("error: apt knows no Debian mirror. Run `apt-get update` on a Debian system first.")
        (self.folder / "apt/sources.list").write_text(f"deb {mirrors[0]} {RELEASE} main\n")
        self.apt("update", "--error-on=any")

    def fetch(self, packages: Sequence[str]) -> None:
        """Unpacks those that are missing, with all that they depend on."""
        self.fetch_index()
        for name in ("view", "build"):
            (self.folder / name).mkdir(exist_ok=True)
        self.apt("install", "--yes", "--download-only", "--no-install-recommends", *packages)
        for archive in self.archives.glob("*.deb"):
            mark = Path(f"{archive}.unpacked")
            if not mark.exists():
                subprocess.run(["dpkg-deb", "--extract", archive, self.folder], check=True)
                mark.touch()

    def version_of(self, package: str) -> str:
        archive = max(self.archives.glob(f"{package}_*.deb"), key=os.path.getmtime)
        return output_of("dpkg-deb", "--field", archive, "Version").strip()

    def entering(self, command: Sequence[str]) -> list[str]:
        # libblas.so.3 is one of Debian's alternatives, which unpacking does not set up.
        libraries = "LD_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu/openblas-serial"
        namespace = ["unshare", "--map-root-user", "--mount"]
        return [*namespace, "sh", "-c", ENTER, str(self.folder), "env", libraries, *command]
