"""kpack archives, and programs whose code is in them. The files are made here, by the format's description."""

import json
import re
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

import msgpack

from harness import LLVM, WAVEKILN, run

TARGETS = ["gfx906", "gfx1100"]
PART = """#include <hip/hip_runtime.h>
extern "C" __global__ void NAME_kernel(int* to) { *to = VALUE; }
int NAME() {
  int* value = nullptr;
  (void)hipHostMalloc(&value, sizeof *value);
  NAME_kernel<<<1, 1>>>(value);
  return hipDeviceSynchronize() == hipSuccess ? *value : -1;
}
"""
MAIN = """#include <cstdio>
int first(), second();
__attribute__((used, section(".rocm_kpack_ref"))) extern const unsigned char reference[] = {BYTES};
int main() { std::printf("%d %d\\n", first(), second()); }
"""
REFERENCE = {"kpack_search_paths": ["../.kpack/all_@GFXARCH@.kpack"], "kernel_name": "bin/program"}


def zstd(data, *flags):
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        return run("zstd", "-c", *flags, file.name)


def pack(objects, is_compressed):
    """`objects` maps a key and a target to a code object."""
    table = {
        "format_version": 1,
        "group_name": "all",
        "gfx_arches": sorted({target for _, target in objects}),
        "toc": {},
    }
    blobs, body = [], struct.pack("<I", len(objects)) if is_compressed else b""
    for ordinal, ((key, target), data) in enumerate(objects.items()):
        table["toc"].setdefault(key, {})[target] = {"type": "hsaco", "ordinal": ordinal, "original_size": len(data)}
        blobs.append({"offset": 64 + len(body), "size": len(data)})
        body += struct.pack("<I", len(zstd(data))) + zstd(data) if is_compressed else data
    if is_compressed:
        table |= {"compression_scheme": "zstd-per-kernel", "zstd_offset": 64, "zstd_size": len(body)}
    else:
        table |= {"compression_scheme": "none", "blobs": blobs}
    return struct.pack("<4sIQ48x", b"KPAK", 1, 64 + len(body)) + body + msgpack.packb(table)


def unpack(archive):
    table = msgpack.unpackb(archive[struct.unpack_from("<Q", archive, 8)[0] :])
    stored = [archive[blob["offset"] :][: blob["size"]] for blob in table.get("blobs", [])]
    if table["compression_scheme"] != "none":
        rest = archive[table["zstd_offset"] :][4 : table["zstd_size"]]
        while rest:
            (size,) = struct.unpack_from("<I", rest)
            stored.append(zstd(rest[4 : 4 + size], "-d"))
            rest = rest[4 + size :]
    return {(key, target): stored[row["ordinal"]] for key, rows in table["toc"].items() for target, row in rows.items()}


def split(program):
    """Points the records at the reference, and empties .hip_fatbin."""
    rows = re.findall(r"\] (\S+) +\S+ +(\w{16}) (\w+) (\w+)", run(LLVM / "llvm-readelf", "-SW", program).decode())
    sections = {name: [int(number, 16) for number in numbers] for name, *numbers in rows}
    data = bytearray(program.read_bytes())
    _, records, size = sections[".hipFatBinSegment"]
    for number in range(size // 24):
        struct.pack_into("<4sIQI", data, records + 24 * number, b"HIPK", 1, sections[".rocm_kpack_ref"][0], number)
    _, start, size = sections[".hip_fatbin"]
    data[start : start + size] = bytes(size)
    program.write_bytes(data)


class Kpack(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="née ")
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        for name in ["bin", ".kpack"]:
            (cls.folder / name).mkdir()
        texts = {"main.cc": MAIN.replace("BYTES", ", ".join(map(str, msgpack.packb(REFERENCE))))}
        for name, value in [("first", "11"), ("second", "22")]:
            texts[f"{name}.hip"] = PART.replace("NAME", name).replace("VALUE", value)
        for name, text in texts.items():
            (cls.folder / name).write_text(text)
        cls.program = cls.folder / "bin/program"
        run(LLVM / "clang++", "-c", cls.folder / "main.cc", "-o", cls.folder / "main.o")
        sources = [cls.folder / name for name in ["first.hip", "second.hip", "main.o"]]
        run(WAVEKILN, "cc", "-no-pie", f"--offload-arch={','.join(TARGETS)}", *sources, "-o", cls.program)
        cls.objects = {}
        for target in TARGETS:
            own = {(f"bin/program#{number}", target): cls.extracted(cls.program, number, target) for number in range(2)}
            (cls.folder / f".kpack/all_{target}.kpack").write_bytes(pack(own, is_compressed=target == "gfx906"))
            cls.objects[target] = own
        split(cls.program)

    @classmethod
    def extracted(cls, file, number, target):
        with tempfile.TemporaryDirectory() as scratch:
            run(WAVEKILN, "extract", file, "--bundle", number, "--target", target, "-o", f"{scratch}/")
            [code] = Path(scratch).iterdir()
            return code.read_bytes()

    def archive(self, target):
        return self.folder / f".kpack/all_{target}.kpack"

    def output_of(self, program, target, **environment):
        return run(WAVEKILN, "run", "--device", f"emu:{target}", "--", program, **environment).decode().strip()

    def edit_of(self, file, target):
        listing = run(WAVEKILN, "disasm", file, "--target", target, "--kernel", "second_kernel").decode()
        edit = self.folder / "edit.s"
        edit.write_text(listing.replace(", 22", ", 33"))
        return edit

    def test_the_program_runs(self):
        for target in TARGETS:
            self.assertEqual(self.output_of(self.program, target), "11 22")

    def test_a_missing_target_is_explained(self):
        command = [WAVEKILN, "run", "--device", "emu:gfx942", "--", self.program]
        said = subprocess.run(command, capture_output=True, text=True, check=False).stderr
        self.assertIn("none has 'bin/program#0' for gfx942", said)
        self.assertIn("all_@GFXARCH@.kpack", said)

    def test_reading(self):
        for target in TARGETS:
            for file in [self.program, self.archive(target)]:
                self.assertEqual(self.extracted(file, 1, target), self.objects[target]["bin/program#1", target])
                self.assertIn(b"second_kernel", run(WAVEKILN, "inspect", file))
        report = json.loads(run(WAVEKILN, "check", self.program, "--json"))
        self.assertEqual((report["findings"], report["objects"]), ([], 4))

    def test_patching_the_program(self):
        patched = self.folder / "bin/patched"
        run(WAVEKILN, "patch", self.program, self.edit_of(self.program, "gfx906"), "-o", patched)
        self.assertEqual([self.output_of(patched, target) for target in TARGETS], ["11 33", "11 22"])
        self.assertEqual(self.output_of(self.program, "gfx906"), "11 22")

    def test_patching_an_archive(self):
        patched = self.folder / "patched.kpack"
        for target in TARGETS:
            run(WAVEKILN, "patch", self.archive(target), self.edit_of(self.archive(target), target), "-o", patched)
            self.assertEqual(self.output_of(self.program, target, ROCM_KPACK_PATH=str(patched)), "11 33")
            objects = unpack(patched.read_bytes())
            self.assertEqual([data == objects[key] for key, data in self.objects[target].items()], [True, False])

    def test_damage_is_refused(self):
        damaged = self.folder / "damaged.kpack"
        for target in TARGETS:
            whole = self.archive(target).read_bytes()
            for data in [whole[:10], whole[:100], whole[:-9], whole[:64] + b"\xff" * 40 + whole[104:]]:
                damaged.write_bytes(data)
                done = subprocess.run([WAVEKILN, "check", damaged], capture_output=True, text=True, check=False)
                self.assertIn(done.returncode, [1, 2])
                self.assertIn("error[", done.stdout + done.stderr)


if __name__ == "__main__":
    unittest.main()
