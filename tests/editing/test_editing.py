"""Edits the code in each kind of container, and compares the answers with a model of the kernels."""

import ctypes.util
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass, field
from pathlib import Path

from harness import CLANG, LLVM, WAVEKILN, in_parallel, needs_rocm_5_2, run

HERE = Path(__file__).parent
CC = [WAVEKILN, "cc"]
HIPCC = ["hipcc", "--hipcc-func-supp"]


def answers(constant=0x12345, inverted=False, apart=1000):
    table = [11, 22, 33, 44]

    def scramble(value):
        return (value * 7 + table[value & 3]) % 2**32

    def mix(value):
        for step in range(3):
            value = ((scramble(value) ^ constant) + table[step]) % 2**32
        return value ^ (2**32 - 1) if inverted else value

    return [*map(mix, range(4)), scramble(table[2]), apart]


def edit_function(text, name, edit):
    start, end = text.index(f"\n{name}:"), text.index(f".size {name},")
    edited = edit(text[start:end])
    assert edited != text[start:end]
    return text[:start] + edited + text[end:]


def rename_registers(text):
    """Moves every VGPR up by 40, and has each kernel start by copying the work-item's id there."""
    text = re.sub(r"\bv(\d+)\b", lambda found: f"v{int(found[1]) + 40}", text)
    text = re.sub(r"\bv\[(\d+):(\d+)\]", lambda found: f"v[{int(found[1]) + 40}:{int(found[2]) + 40}]", text)
    return re.sub(r"\n(mix|beside):\n", r"\g<0>\tv_mov_b32 v40, v0\n", text)


def change_constant(text):
    return edit_function(text, "mix", lambda code: code.replace("0x12345", "0x54321"))


def insert_20_kb(text):
    """Inverts the result an odd number of times, where a branch has to jump over it."""
    store = re.compile(r"\t(?:flat|global)_store_dword [^,]+, (v\d+)")
    return edit_function(
        text,
        "mix",
        lambda code: store.sub(lambda found: f"\tv_not_b32 {found[1]}, {found[1]}\n" * 5121 + found[0], code),
    )


EDITS = [
    (rename_registers, answers()),
    (change_constant, answers(constant=0x54321)),
    (insert_20_kb, answers(inverted=True)),
]


@dataclass
class Case:
    name: str
    compiler: list
    target: str
    compile_flags: list = field(default_factory=list)
    link_flags: list = field(default_factory=list)
    container: str = "program"


CASES = [
    Case("hipcc", HIPCC, "gfx801"),
    Case("hipcc-v3", HIPCC, "gfx906", ["-mcode-object-version=3"]),
    Case("compressed", CC, "gfx942", ["--offload-compress"]),
    Case("compressed-library", CC, "gfx942", ["--offload-compress"], container="libmix.so"),
    Case("debug", CC, "gfx90a", ["-g", "-mcode-object-version=6"]),
    Case("ld", CC, "gfx942", link_flags=["-fuse-ld=bfd"]),
    Case("ld-fixed", CC, "gfx942", link_flags=["-fuse-ld=bfd", "-no-pie"]),
    Case("ld-relr", CC, "gfx942", link_flags=["-fuse-ld=bfd", "-Wl,-z,pack-relative-relocs"]),
    Case("lld", CC, "gfx942", link_flags=["-fuse-ld=lld"]),
    Case("lld-fixed", CC, "gfx942", link_flags=["-fuse-ld=lld", "-no-pie"]),
    Case("lld-relr", CC, "gfx942", link_flags=["-fuse-ld=lld", "-Wl,-z,pack-relative-relocs"]),
    Case("stripped", CC, "gfx942", link_flags=["-s"]),
    Case("library", CC, "gfx942", link_flags=["-fuse-ld=bfd"], container="libmix.so"),
    Case("lld-library", CC, "gfx942", link_flags=["-fuse-ld=lld"], container="libmix.so"),
    Case("object", CC, "gfx942", container="mix.o"),
    Case("archive", CC, "gfx942", container="libmix.a"),
]
OTHER_TARGET = "gfx908"


def run_on(target, *command, **environment):
    return run(WAVEKILN, "run", "--device", f"emu:{target}", *command, **environment).decode()


class InScratch(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.scratch)

    def compile(self, compiler, flags, source, name):
        # hipcc cannot take a path with a space.
        copy = Path(shutil.copy(source, self.scratch / f"{name}.hip"))
        run(*compiler, "-std=c++17", "-fPIC", *flags, "-c", copy, "-o", copy.with_suffix(".o"))
        return copy.with_suffix(".o")


class Containers(InScratch):
    def test_each_edit_in_each_container(self):
        self.check_all([case for case in CASES if case.compiler == CC])

    @needs_rocm_5_2
    def test_each_edit_in_what_hipcc_makes(self):
        self.check_all([case for case in CASES if case.compiler == HIPCC])

    def check_all(self, cases):
        self.objects = {}
        for case in cases:
            flags = (f"--offload-arch={case.target}", f"--offload-arch={OTHER_TARGET}", "-O2", *case.compile_flags)
            if flags not in self.objects:
                names = ["mix", "main"]
                self.objects[flags] = [
                    self.compile(case.compiler, flags, HERE / f"{name}.hip", f"{name}-{case.name}") for name in names
                ]
            self.objects[case.name] = self.objects[flags]
        in_parallel(self, self.check, cases)

    def make_container(self, case, path):
        mix, main = self.objects[case.name]
        if case.container == "program":
            run(*case.compiler, f"--offload-arch={case.target}", mix, main, *case.link_flags, "-o", path)
        elif case.container == "libmix.so":
            run(*case.compiler, "-shared", mix, *case.link_flags, "-o", path)
        elif case.container == "libmix.a":
            run("ar", "rcs", path, mix, main)
        else:
            shutil.copy(mix, path)

    def results(self, case, container, target=None):
        program = container
        if case.container != "program":
            program = container.with_name("linked")
            main = [] if case.container == "libmix.a" else [self.objects[case.name][1]]
            run(*case.compiler, *main, "-x", "none", container, "-o", program)
        return [int(word) for word in run_on(target or case.target, program).split()]

    def check(self, case):
        folder = self.scratch / case.name
        folder.mkdir()
        old, new, listing = folder / case.container, folder / f"new-{case.container}", folder / "k.s"
        self.make_container(case, old)
        before = old.read_bytes()
        self.assertEqual(self.results(case, old), answers())

        for chosen in [["--bundle", 0], ["--kernel", "mix", "--kernel", "beside"]]:
            text = run(WAVEKILN, "disasm", old, "--target", case.target, *chosen).decode()
            listing.write_text(text)
            run(WAVEKILN, "patch", old, listing, "-o", new)
            self.assertEqual(new.read_bytes(), before)
            for edit, expected in EDITS:
                listing.write_text(edit(text))
                run(WAVEKILN, "patch", old, listing, "--fit-registers", "-o", new)
                self.assertEqual(self.results(case, new), expected, edit.__name__)
                self.assertIn(f"{case.target} kernel mix", run(WAVEKILN, "diff", old, new).decode())
        self.assertEqual(old.read_bytes(), before)
        self.assertEqual(self.results(case, new, OTHER_TARGET), answers())
        self.check_with_other_tools(case, old, new)
        if case.container == "program":
            self.check_patching_again(case, new)

    def check_with_other_tools(self, case, old, new):
        for tool in ["readelf", LLVM / "llvm-readelf"]:
            # Some systems' start-up files draw warnings of their own.
            warnings = [subprocess.run([tool, "-aW", it], capture_output=True, check=True).stderr for it in [old, new]]
            self.assertEqual(*warnings)
        host_code = [run("readelf", "-x", ".text", path).replace(bytes(path), b"") for path in [old, new]]
        self.assertEqual(*host_code)
        for tool in ["strip", LLVM / "llvm-strip"]:
            stripped = new.with_name(f"stripped-{case.container}")
            command = [tool, "--strip-unneeded", new, "-o", stripped]
            self.assertEqual(subprocess.run(command, capture_output=True, check=True).stderr, b"")
            self.assertEqual(self.results(case, stripped), answers(inverted=True))

        chosen = ["--target", case.target, "--kernel", "mix"]
        (described,) = json.loads(run(WAVEKILN, "inspect", new, *chosen, "--json"))["objects"]
        self.assertEqual(described["compression"], "zstd" if "--offload-compress" in case.compile_flags else "none")
        code = Path(run(WAVEKILN, "extract", new, *chosen, "-o", new.parent).decode().strip())
        if ctypes.util.find_library("amd_comgr") and case.target != "gfx942" and described["version"] < 5:
            self.assertRegex(run(sys.executable, HERE.parent / "support/comgr.py", code).decode(), " mix beside")
        # Patched or not, the bundler reads neither an archive nor two compressed bundles in a row.
        if case.name not in ["archive", "compressed"]:
            self.assertEqual(self.unbundled(case, new, described["label"]), code.read_bytes())

    def unbundled(self, case, path, label):
        section = ".hip_fatbin.moved" if b".hip_fatbin.moved" in run("readelf", "-SW", path) else ".hip_fatbin"
        bundle, entry = path.with_name("bundle"), path.with_name("entry")
        run(LLVM / "llvm-objcopy", f"--dump-section={section}={bundle}", path, os.devnull)
        # LLVM 22's no longer reads the label that hipcc gives the host's entry.
        bundler = LLVM / "clang-offload-bundler" if case.compiler == CC else "clang-offload-bundler-15"
        run(bundler, "--unbundle", "--type=o", f"--targets={label}", f"--input={bundle}", f"--output={entry}")
        return entry.read_bytes()

    def check_patching_again(self, case, program):
        """The bundle that has moved grows once more, and the other one joins it."""
        text = run(WAVEKILN, "disasm", program, "--target", case.target).decode()
        text = edit_function(
            insert_20_kb(text), "apart", lambda code: code.replace("0x3e8", "0x3e9" + "\ns_nop 0" * 2000)
        )
        listing, again = program.with_name("both.s"), program.with_name("again")
        listing.write_text(text)
        run(WAVEKILN, "patch", program, listing, "-o", again)
        self.assertEqual(self.results(case, again), answers(apart=1001))
        self.assertEqual(run_on(case.target, "--replace", listing, program), run_on(case.target, again))


def with_no_ops(text, seed):
    source = random.Random(seed)
    instruction = re.compile(r"^\t(?=[a-z]+_[a-z])", re.MULTILINE)
    code, mark, rest = text.partition("\t.amdgpu_metadata")
    return instruction.sub(lambda _: "\ts_nop 0\n" * source.choice([0] * 16 + [1, 1, 3]) + "\t", code) + mark + rest


class NoOps(InScratch):
    def patched(self, path, target, seed, output):
        listing = output.with_suffix(".s")
        listing.write_text(with_no_ops(run(WAVEKILN, "disasm", path, "--target", target).decode(), seed))
        run(WAVEKILN, "patch", path, listing, "-o", output)
        self.assertGreater(run(WAVEKILN, "diff", path, output).count(b"+ s_nop 0"), 100)

    def test_in_calls_recursion_and_library_code(self):
        self.check_all([(3, CC, "-O2", "gfx942"), (4, CC, "-O0", "gfx90a")])

    @needs_rocm_5_2
    def test_in_what_hipcc_makes(self):
        self.check_all([(1, HIPCC, "-O2", "gfx803"), (2, HIPCC, "-O0", "gfx906")])

    def check_all(self, cases):
        def check(case):
            seed, compiler, level, target = case
            flags = [f"--offload-arch={target}", level]
            source = self.compile(compiler, flags, HERE.parent / "programs/device_code.hip", f"old{seed}")
            old, new = self.scratch / f"old{seed}", self.scratch / f"new{seed}"
            run(*compiler, *flags, source, "-o", old)
            self.patched(old, target, seed, new)
            # The program compares the device's results with the host's, and fails if they differ.
            self.assertEqual(run_on(target, new), run_on(target, old))

        in_parallel(self, check, cases)

    @needs_rocm_5_2
    def test_in_rocrand(self):
        program = self.scratch / "program"
        run(
            *CC, "-std=c++17", "--offload-arch=gfx906", HERE.parent / "programs/rocrand.hip", "-lrocrand", "-o", program
        )
        for seed, target in enumerate(["gfx803", "gfx906", "gfx90a:xnack-"]):
            self.patched(rocrand_library(), target, seed, self.scratch / "librocrand.so.1")
            output = run_on(target, program, LD_LIBRARY_PATH=str(self.scratch))
            self.assertEqual(output, "philox 4096\nxorwow 4096\nmrg32k3a 4096\n")
        self.assertIn(str(self.scratch).encode(), run("ldd", program, LD_LIBRARY_PATH=str(self.scratch)))


def rocrand_library():
    return run("g++", "-print-file-name=librocrand.so").decode().strip()


class RoundTrip(InScratch):
    def check(self, count, *files, most_raw=0.2):
        path = os.pathsep.join([str(Path(WAVEKILN).parent), str(LLVM), os.environ["PATH"]])
        output = run(sys.executable, HERE.parents[1] / "scripts/round_trip.py", "--stock", *files, PATH=path).decode()
        found = re.match(rf"{count} of {count} code objects are identical; .*\((.*)%\)", output)
        self.assertLessEqual(float(found[1]), most_raw, output)

    @needs_rocm_5_2
    def test_rocrand(self):
        self.check(7, rocrand_library())

    def test_calls_and_data_on_each_generation(self):
        targets = ["gfx801", "gfx906", "gfx942", "gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1201", "gfx1250"]
        flag = f"--offload-arch={','.join(targets)}"
        objects = [self.compile(CC, [level, flag], HERE / "mix.hip", f"mix{level}") for level in ["-O0", "-O2"]]
        self.check(18, *objects)

    def test_other_modes(self):
        builds = [(target, ["-mwavefrontsize64"]) for target in ["gfx1030", "gfx1100", "gfx1201"]]
        builds += [("gfx942", ["-mllvm", "-amdgpu-kernarg-preload-count=8"]), ("gfx1250", []), ("gfx11-generic", [])]
        builds += [("gfx700", [])]
        for target, flags in builds:
            opencl = [CLANG, "--target=amdgcn-amd-amdhsa", "-nogpulib", "-O2", HERE.parents[1] / "bench/kernels.cl"]
            run(*opencl, f"-mcpu={target}", *flags, "-o", self.scratch / target)
        self.check(6, *(self.scratch / target for target, _ in builds[:-1]))
        self.check(1, self.scratch / "gfx700", most_raw=100)


if __name__ == "__main__":
    unittest.main()
