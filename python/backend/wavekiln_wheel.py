"""The build backend that pip calls. It needs only CMake and Python itself, so it works with no package index.

The wheel holds the tree that `cmake --install` makes, and pip lays that out under the environment's prefix.
`--config-settings build-dir=FOLDER` names another build folder than build/.
"""

import base64
import csv
import hashlib
import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

Settings = dict[str, str] | None

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = Path("lib/python3/dist-packages")
TAG = "py3-none-linux_x86_64"


def _from_cmake(pattern: str) -> str:
    return str(re.findall(pattern, (ROOT / "CMakeLists.txt").read_text())[0])


VERSION = _from_cmake(r"project\(wavekiln VERSION (\S+)")
STEM = f"wavekiln-{VERSION}"


def _metadata() -> bytes:
    fields = [
        ("Metadata-Version", "2.1"),
        ("Name", "wavekiln"),
        ("Version", VERSION),
        ("Summary", _from_cmake(r'DESCRIPTION "(.*)"')),
        ("License", "Apache-2.0"),
        ("Requires-Python", ">=3.10"),
        ("Provides-Extra", "triton"),
        *(("Requires-Dist", f'{name}; extra == "triton"') for name in ("triton~=3.6.0", "numpy", "ml_dtypes")),
        ("Description-Content-Type", "text/markdown"),
    ]
    header = "".join(f"{key}: {value}\n" for key, value in fields)
    return f"{header}\n".encode() + (ROOT / "README.md").read_bytes()


def _dist_info() -> dict[str, bytes]:
    files = {
        "METADATA": _metadata(),
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: wavekiln\nRoot-Is-Purelib: false\nTag: {TAG}\n".encode(),
        "entry_points.txt": b"[pytest11]\nwavekiln.pytest_plugin = wavekiln.pytest_plugin\n",
        **{name: (ROOT / name).read_bytes() for name in ("LICENSE", "NOTICE")},
    }
    return {f"{STEM}.dist-info/{name}": contents for name, contents in files.items()}


def _install(build: Path, prefix: Path) -> None:
    os.environ["PATH"] = os.pathsep.join([str(ROOT / ".tools/conda/bin"), os.environ["PATH"]])
    if not (shutil.which("cmake") and shutil.which("ninja")):
        raise SystemExit("error: building wavekiln needs CMake, Ninja and LLVM 22. Its scripts/setup installs them.")
    if not (build / "build.ninja").exists():
        # Without them, compiling HIP needs a ROCm on the machine. The script says why it failed.
        subprocess.run([sys.executable, ROOT / "scripts/unpack_rocm.py"], check=False)
        options = ["-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release", "-DWAVEKILN_TESTS=OFF"]
        subprocess.run(["cmake", "-S", ROOT, "-B", build, *options], check=True)
    cores = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))
    subprocess.run(["cmake", "--build", build, "--parallel", cores], check=True)
    subprocess.run(["cmake", "--install", build, "--prefix", prefix, "--strip"], check=True, stdout=subprocess.DEVNULL)


def _files_under(prefix: Path) -> Iterator[tuple[str, bytes, int]]:
    """The name in the wheel, the contents and the mode of each."""
    for path in sorted(path for path in prefix.rglob("*") if not path.is_dir()):
        name = path.relative_to(prefix)
        place = name.relative_to(PACKAGES) if name.is_relative_to(PACKAGES) else f"{STEM}.data/data" / name
        if path.is_symlink() and path.suffix == ".so":
            # A wheel has no links. These are for the linker, which takes a script in their place.
            yield str(place), f"INPUT({os.readlink(path)})\n".encode(), 0o644
        else:
            yield str(place), path.read_bytes(), path.stat().st_mode & 0o777


def _write_wheel(path: Path, files: Iterator[tuple[str, bytes, int]]) -> None:
    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    with zipfile.ZipFile(path, "w") as wheel:

        def add(name: str, contents: bytes, mode: int = 0o644) -> None:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100000 | mode) << 16
            wheel.writestr(entry, contents, zipfile.ZIP_DEFLATED, compresslevel=3)
            digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
            rows.writerow([name, f"sha256={digest}", len(contents)])

        for file in files:
            add(*file)
        for name, contents in _dist_info().items():
            add(name, contents)
        rows.writerow([f"{STEM}.dist-info/RECORD", "", ""])
        add(f"{STEM}.dist-info/RECORD", record.getvalue().encode())


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Settings = None) -> str:
    Path(metadata_directory, f"{STEM}.dist-info").mkdir(parents=True, exist_ok=True)
    for name, contents in _dist_info().items():
        Path(metadata_directory, name).write_bytes(contents)
    return f"{STEM}.dist-info"


def build_wheel(wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None) -> str:
    name = f"{STEM}-{TAG}.whl"
    with tempfile.TemporaryDirectory(dir=wheel_directory) as scratch:
        tree = Path(scratch, "tree").resolve()
        _install(ROOT / (config_settings or {}).get("build-dir", "build"), tree)
        _write_wheel(Path(scratch, name), _files_under(tree))
        Path(scratch, name).replace(Path(wheel_directory, name))
    return name


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    tracked = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    with tarfile.open(Path(sdist_directory, f"{STEM}.tar.gz"), "w:gz") as archive:
        for name in map(os.fsdecode, tracked.split(b"\0")[:-1]):
            archive.add(ROOT / name, f"{STEM}/{name}")
        entry = tarfile.TarInfo(f"{STEM}/PKG-INFO")
        entry.size = len(_metadata())
        archive.addfile(entry, io.BytesIO(_metadata()))
    return f"{STEM}.tar.gz"
