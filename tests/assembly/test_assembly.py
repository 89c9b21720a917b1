"""Assembly as people write it: its flags, `check --fix`, known findings, `patch`, annotations, and runs under --check.

The waits and wait states that are expected are those of AMD's manuals.
"""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import LLVM, WAVEKILN, in_parallel, run

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
import mutate

HEAD = """.amdgcn_target "amdgcn-amd-amdhsa--{target}"
.text
.globl k
.protected k
.p2align 8
.type k,@function
k:
"""
TAIL = """.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_group_segment_fixed_size 512
  .amdhsa_next_free_vgpr 16
  .amdhsa_next_free_sgpr 16
  {directive}
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 1]
amdhsa.kernels:
  - {{.name: k, .symbol: k.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .group_segment_fixed_size: 512,
     .private_segment_fixed_size: 0, .wavefront_size: 64, .sgpr_count: 16, .vgpr_count: 16,
     .max_flat_workgroup_size: 256, .args: [{{.size: 8, .offset: 0, .value_kind: global_buffer}}]}}
.end_amdgpu_metadata
"""
DIRECTIVES = {"gfx942": ".amdhsa_accum_offset 16", "gfx1100": ".amdhsa_wavefront_size32 0"}
START = "  s_load_dwordx2 s[4:5], s[0:1], 0\n  v_lshlrev_b32 v1, 2, v0\n  s_waitcnt lgkmcnt(0)\n"
STORE_V2 = "  global_store_dword v1, v2, s[4:5]\n"
HAZARD = "  v_mov_b32 v2, 1\n  v_mov_b32_dpp v3, v2 row_mirror\n"
GAP = "  s_mov_b32 s8, 0\n  s_mov_b32 s9, 0\n"


def kernel(body, target="gfx906", size=".size k, .-k\n"):
    return HEAD.format(target=target) + body + "  s_endpgm\n" + size + TAIL.format(directive=DIRECTIVES.get(target, ""))


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="née ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def wavekiln(self, *words, status=0):
        done = subprocess.run([WAVEKILN, *map(str, words)], cwd=self.folder, capture_output=True, check=False)
        self.assertEqual(done.returncode, status, (done.stdout + done.stderr).decode())
        return done.stdout.decode(), done.stderr.decode()

    def build(self, name, text, *flags):
        self.wavekiln("build", self.write(name, text), "--no-check", *flags, "-o", f"{name}.co")
        return f"{name}.co"

    def expect(self, code, value):
        self.wavekiln("launch", code, "--grid", 1, "--block", 1, "--arg", "i32[1]", "--expect", f"0=i32[1]:{value}")

    def findings(self, *words, status):
        return json.loads(self.wavekiln(*words, "--json", status=status)[0])["findings"]


class Flags(InFolder):
    COUNTED = kernel(f"{START}  v_mov_b32 v2, 0\n.rept COUNT\n  v_add_u32 v2, 1, v2\n.endr\n{STORE_V2}")

    def test_symbols(self):
        for count, flags in enumerate(
            [["-DCOUNT"], ["-D", "COUNT=2"], ["-Wa,-defsym,COUNT=3"], ["-Wa,--defsym=COUNT=4"]]
        ):
            self.expect(self.build("k.s", self.COUNTED, *flags), count + 1)
        self.wavekiln("cc", "-c", "k.s", "-Xassembler", "-defsym", "-Xassembler", "COUNT=0x10", "-o", "k.o")
        self.wavekiln("build", "k.o", "-o", "k.co")
        self.expect("k.co", 16)

    def test_other_flags_of_the_assembler_are_refused(self):
        self.write("k.s", self.COUNTED)
        for flag, word in [("-Wa,--fast", "--fast"), ("-Wa,-defsym,COUNT", "COUNT"), ("-Wall", "-Wall")]:
            self.assertIn(word, self.wavekiln("build", "k.s", flag, "-o", "k.co", status=2)[1])

    def test_preprocessor(self):
        self.write("headers/value.h", "#define BASE 40\n")
        body = '#include "value.h"\n#if defined(MORE) && defined(__gfx906__)\n  v_mov_b32 v2, BASE + MORE\n#else\n'
        text = kernel(f"{START}{body}  v_mov_b32 v2, BASE\n#endif\n{STORE_V2}")
        plain = self.build("k.S", text, "-I", "headers", "--depfile", "k.d")
        self.expect(plain, 40)
        self.assertIn("value.h", (self.folder / "k.d").read_text())
        self.wavekiln("patch", plain, "k.S", "-Iheaders", "-DMORE=2", "--target", "gfx906", "-o", "new.co")
        self.expect("new.co", 42)

    def test_a_wave_of_64_whose_descriptor_is_included(self):
        whole = kernel("  v_cmp_lt_u32 vcc, 3, v0\n", "gfx1100")
        self.write("parts/all.inc", whole.partition("\n")[2])
        self.build("k.s", '.include "all.inc"\n', "-I", "parts", "--target", "gfx1100")
        clang = ["-x", "assembler", "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-mwavefrontsize64", "-mcumode"]
        clang += ["-mcode-object-version=4", "-I", self.folder / "parts", "-c", self.folder / "k.s", "-o"]
        self.wavekiln("cc", *clang, "ours.o")
        run(LLVM / "clang", *clang, self.folder / "theirs.o")
        ours, theirs = (run(LLVM / "llvm-objdump", "-s", self.folder / name) for name in ["ours.o", "theirs.o"])
        self.assertEqual(ours.partition(b"Contents")[2], theirs.partition(b"Contents")[2])

    def test_a_kernel_without_a_size(self):
        code = self.build("k.s", kernel(f"{START}  v_mov_b32 v2, 5\n{STORE_V2}", size=""))
        for selection in [[], ["--kernel", "k"]]:
            listing = self.wavekiln("disasm", code, *selection)[0]
            self.write("edit.s", listing.replace("v2, 5", "v2, 5\nv_add_u32 v2, 1, v2"))
            self.wavekiln("patch", code, "edit.s", "-o", "new.co")
            self.expect("new.co", 6)
            self.assertIn("v_add_u32", self.wavekiln("diff", code, "new.co")[0])


class Fix(InFolder):
    def check(self, marked, target="gfx906", name="k.s", end="\n"):
        """The lines that start with + are what --fix has to insert."""
        wanted = kernel(marked, target)
        source = self.write(name, re.sub(r"(?m)^\+.*\n", "", wanted).replace("\n", end))
        self.assertEqual(self.findings("check", source, "--fix", "-o", "fixed" + source.suffix, status=0), [])
        fixed = (self.folder / f"fixed{source.suffix}").read_bytes().decode()
        self.assertEqual(fixed, re.sub(r"(?m)^\+", "", wanted).replace("\n", end))

    def test_the_weakest_waits_go_in_and_the_rest_stays(self):
        body = """  s_load_dwordx2 s[4:5], s[0:1], 0   ; the buffer
	ds_read_b32 v4, v0
+    s_waitcnt lgkmcnt(0)
    global_load_dword v1, v0, s[4:5]
  global_load_dword v2, v0, s[4:5] /* the next */

  ds_read_b32 v5, v0
+  s_waitcnt vmcnt(1) lgkmcnt(0)
  v_add_f32 v3, v1, v5
+  s_waitcnt vmcnt(0)
  v_add_f32 v3, v2, v4 // the last
"""
        self.check(body)
        self.check(body, end="\r\n")

    def test_a_wait_counts_as_a_wait_state(self):
        dpp = "  v_add_f32_dpp v3, v2, v4 row_mirror\n"
        self.check(f"  ds_read_b32 v4, v0\n{GAP}  v_mov_b32 v2, 1\n+  s_waitcnt lgkmcnt(0)\n+  s_nop 0\n{dpp}")

    def test_one_nop_serves_two_hazards(self):
        reads = "  v_mov_b32_dpp v5, v2 row_mirror\n  v_mov_b32_dpp v6, v3 row_mirror\n"
        self.check(f"  v_mov_b32 v2, 1\n  v_mov_b32 v3, 1\n+  s_nop 0\n{reads}")

    def test_macros(self):
        use = ".macro use r\n  v_mov_b32 v9, \\r\n.endm\n"
        self.check(f"{use}  use v0\n  ds_read_b32 v4, v0\n+  s_waitcnt lgkmcnt(0)\n  use v4\n")
        copy = ".macro copy\n  ds_read_b32 v4, v0\n\n+  s_waitcnt lgkmcnt(0)\n  v_mov_b32 v9, v4\n.endm\n"
        self.check(f"{copy}.macro twice\n  copy\n  copy\n.endm\n  twice\n")
        self.check(".rept 3\n  v_mov_b32 v2, 1\n+  s_nop 1\n  v_mov_b32_dpp v3, v2 row_mirror\n" + GAP + ".endr\n")

    def test_preprocessed_text(self):
        load = "#define R v4\n#if 0\n  s_nop 0\n#endif\n  ds_read_b32 R, v0\n"
        self.check(f"{load}+  s_waitcnt lgkmcnt(0)\n  v_mov_b32 v9, R\n", name="k.S")

    def test_a_label_stays_before_the_wait(self):
        source = self.write("k.s", kernel("top: v_mov_b32 v9, v4\n  ds_read_b32 v4, v0\n  s_cbranch_scc1 top\n"))
        self.wavekiln("check", source, "--fix", "-o", "fixed.s")
        self.assertIn("top:\n s_waitcnt lgkmcnt(0)\n v_mov_b32 v9, v4\n", (self.folder / "fixed.s").read_text())

    def test_a_branch_by_number_is_not_broken(self):
        source = self.write("k.s", kernel(f"  s_cbranch_scc1 3\n{HAZARD}"))
        self.assertIn("k.s:8: error[bad-branch]", self.wavekiln("check", source, "--fix", "-o", "f.s", status=1)[1])
        self.assertFalse((self.folder / "f.s").exists())

    def test_what_cannot_be_fixed_is_reported(self):
        self.write("part.inc", HAZARD)
        source = self.write("k.s", kernel('.include "part.inc"\n'))
        [finding] = self.findings("check", source, "--fix", "-o", "fixed.s", status=1)
        self.assertEqual((Path(finding["file"]).name, finding["line"]), ("part.inc", 2))

    def test_the_input_is_not_overwritten(self):
        source = self.write("k.s", kernel(HAZARD))
        self.wavekiln("check", source, "--fix", "-o", source, status=2)
        self.assertEqual(source.read_text(), kernel(HAZARD))

    def test_against_llvm(self):
        """Each of LLVM's waits for SGPRs is needed, and so are most of those for its expert scheduling."""
        source = Path(__file__).parents[2] / "bench/kernels.cl"

        def check_mode(flags):
            code = self.folder / f"{len(flags)}.co"
            options = ["-target", "amdgcn-amd-amdhsa", "-mcpu=gfx1201", "-nogpulib", "-O2", "-fuse-ld=lld"]
            run(LLVM / "clang", *options, *flags, source, "-o", code)
            self.assertEqual(self.findings("check", code, status=0), [])
            listing = mutate.listing_of(code, LLVM / "llvm-objdump")
            waits = [
                mutate.Mutant(listing, at, mutate.NOP_CODE) for at, one in enumerate(listing) if "_alu dep" in one.text
            ]
            waits = [one for one in waits if not one.instruction.function.startswith("__clang_ocl")]  # Never called.
            missed = [
                one.instruction for one, said in mutate.verdicts(code, waits, "hazard", WAVEKILN) if said == "missed"
            ]
            self.assertGreater(len(waits), 3)
            self.assertLessEqual(len(missed), len(waits) // 4 if flags else 0, missed)

        in_parallel(self, check_mode, [[], ["-mllvm", "-amdgpu-expert-scheduling-mode"]])


class KnownFindings(InFolder):
    def test_ignore(self):
        code = self.build("k.s", kernel(HAZARD))
        for request, status in [
            ("hazard", 0),
            ("hazard:k", 0),
            ("hazard:other", 1),
            ("missing-wait", 1),
            ("hazzard", 2),
        ]:
            self.wavekiln("check", code, "--ignore", request, status=status)

    def test_a_baseline_outlasts_a_move_and_hides_nothing_new(self):
        self.write("known.json", self.wavekiln("check", self.build("k.s", kernel(HAZARD)), "--json", status=1)[0])
        moved = self.build("moved.s", kernel(GAP + HAZARD))
        self.assertIn("1 known", self.wavekiln("check", moved, "--baseline", "known.json")[0])
        self.wavekiln(
            "check", self.build("more.s", kernel(HAZARD + GAP + HAZARD)), "--baseline", "known.json", status=1
        )
        self.assertIn("bad-baseline", self.wavekiln("check", moved, "--baseline", "k.s", status=2)[1])

    def test_sarif(self):
        self.write("my k.s", kernel(HAZARD))
        self.wavekiln("check", "my k.s", "--sarif", "out.sarif", status=1)
        report = json.loads((self.folder / "out.sarif").read_text())
        [result] = report["runs"][0]["results"]
        place = result["locations"][0]["physicalLocation"]
        self.assertEqual((report["version"], result["ruleId"], result["level"]), ("2.1.0", "hazard", "error"))
        self.assertEqual((place["artifactLocation"]["uri"], place["region"]["startLine"]), ("my%20k.s", 9))

    def test_patch_tells_findings_by_their_places(self):
        mended = HAZARD.replace("\n", "\n  s_nop 1\n", 1)
        filler = "".join(f"  s_mov_b32 s8, {number}\n" for number in range(6))
        old = self.build("old.s", kernel(HAZARD + GAP + HAZARD + GAP + mended + filler + mended))
        for body, status in [
            (mended + GAP + HAZARD + GAP + mended + filler + mended, 0),
            (HAZARD.replace("\n", "\n  s_nop 0\n", 1) + GAP + HAZARD + GAP + mended + filler + mended, 0),
            (HAZARD + GAP + HAZARD + GAP + mended + filler + HAZARD, 1),
            (mended + GAP + HAZARD + GAP + mended + filler + HAZARD, 1),
        ]:
            self.wavekiln("patch", old, self.write("edit.s", kernel(body)), "-o", "new.co", status=status)

    def test_patch_refuses_a_lost_wait_that_timing_would_hide(self):
        body = "  ds_read_b32 v4, v0\n  s_nop 15\n  s_nop 15\n  s_waitcnt lgkmcnt(0)\n  v_mov_b32 v9, v4\n"
        edit = self.write("edit.s", kernel(body.replace("s_waitcnt lgkmcnt(0)", "")))
        self.assertIn("0 errors, 1 warning", self.wavekiln("check", edit)[0])
        self.wavekiln("patch", self.build("old.s", kernel(body)), edit, "-o", "new.co", status=1)


class Annotations(InFolder):
    def test_source_lines(self):
        self.write("k.cl", "kernel void k(global int* to) {\n\n  *to = 77;\n}\n")
        options = ["-target", "amdgcn-amd-amdhsa", "-mcpu=gfx906", "-nogpulib", "-O2", "-g", "-fuse-ld=lld"]
        run(LLVM / "clang", *options, self.folder / "k.cl", "-o", self.folder / "k.co")
        self.assertRegex(self.wavekiln("disasm", "k.co", "--annotate")[0], r"global_store_dword .*; \+0x.*k\.cl:3\n")

    def test_offsets_and_registers(self):
        code = self.build("k.s", kernel(f"{START}  v_mov_b32 v3, 2\n  v_add_u32 v2, v0, v3\n{STORE_V2}"))
        listing = self.wavekiln("disasm", code, "--annotate")[0]
        self.assertIn("Pressure peaks at 3 vector registers (+0x14) and 2 SGPRs (+0x0).", listing)
        self.assertRegex(listing, r"v_add_u32_e32 v2, v0, v3 +; \+0x14 +live 3v 2s \(peak\)\n")
        self.assertRegex(listing, r"s_endpgm +; \+0x20 +live 0v 0s")
        self.wavekiln("patch", code, self.write("listing.s", listing), "-o", "same.co")
        self.assertEqual((self.folder / "same.co").read_bytes(), (self.folder / code).read_bytes())


class Runs(InFolder):
    def rules(self, body, target="gfx906", block=128):
        words = ["launch", self.build("k.s", kernel(body, target)), "--grid", 1, "--block", block, "--arg", "i32[128]"]
        done = subprocess.run(
            [WAVEKILN, *map(str, words), "--check", "--json"], cwd=self.folder, capture_output=True, check=False
        )
        return [finding["rule"] for finding in json.loads(done.stdout)["findings"]]

    def test_a_hazard_counts_only_on_the_path_that_is_taken(self):
        body = "  s_cmp_eq_u32 0, {}\n  v_mov_b32 v2, 1\n  s_cbranch_scc1 1f\n  s_nop 1\n"
        body += "1:\n  v_mov_b32_dpp v3, v2 row_mirror\n"
        self.assertEqual([self.rules(body.format(value)) for value in [0, 1]], [["hazard"], []])

    def test_lds_that_is_outstanding_at_a_barrier(self):
        read = "  v_xor_b32 v2, 256, v1\n  ds_read_b32 v2, v2\n  s_waitcnt lgkmcnt(0)\n"
        for wait, rules in [("", ["missing-wait"]), ("  s_waitcnt lgkmcnt(0)\n", [])]:
            self.assertEqual(self.rules(f"{START}  ds_write_b32 v1, v0\n{wait}  s_barrier\n{read}{STORE_V2}"), rules)

    def test_a_constant_address_far_beyond_lds_is_meant(self):
        """Tensile loads zeros from there, and drops stores so. The same address is a mistake if it is computed."""
        accesses = f"  ds_write_b32 v3, v0\n  ds_read_b32 v2, v3 offset:4\n  s_waitcnt lgkmcnt(0)\n{STORE_V2}"
        for address, rules in [("v_mov_b32 v3, 0xf00000", []), ("v_lshlrev_b32 v3, 20, 15", ["out-of-bounds"] * 2)]:
            self.assertEqual(self.rules(f"{START}  {address}\n{accesses}"), rules)

    def test_a_read_past_the_arguments(self):
        body = f"  s_mov_b32 s7, {{}}\n  s_load_dword s6, s[0:1], s7\n{START}  v_mov_b32 v2, s6\n{STORE_V2}"
        self.assertEqual([self.rules(body.format(offset)) for offset in [4, 8]], [[], ["argument-overrun"]])

    def test_what_the_descriptor_does_not_ask_for(self):
        self.assertEqual(self.rules(f"{START}  v_bfe_u32 v2, v0, 20, 10\n{STORE_V2}", "gfx942"), ["missing-id"])
        self.assertEqual(self.rules("  s_and_saveexec_b32 s6, 1\n", "gfx1100"), ["wave-size"])
        self.assertIn("scratch-overflow", self.rules("  scratch_store_dword off, v0, off\n", "gfx942"))

    def test_waves_may_meet_at_different_barriers_or_end_before_one(self):
        first_wave = "  v_readfirstlane_b32 s8, v0\n  s_cmp_eq_u32 s8, 0\n  s_cbranch_scc1 1f\n"
        for others in ["  s_barrier\n", ""]:
            self.assertEqual(self.rules(f"{first_wave}{others}  s_endpgm\n1:\n  s_barrier\n"), [])


if __name__ == "__main__":
    unittest.main()
