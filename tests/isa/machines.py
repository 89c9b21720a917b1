"""The machines that the ISA tests run on, and how to assemble for them and run a kernel there.

A machine is a target and a wave size, as in gfx1100/32. Instructions are written as GFX9 spells them
where it has them, and are respelt for the others.
"""

import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harness import LLVM, build, jit_in_turn, launch_at_each_level, run, save_words

GCN_TARGETS = ["gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950"]
RDNA_TARGETS = ["gfx1010", "gfx1030", "gfx1100", "gfx1151", "gfx1201"]

# What LLVM has no alias for: the targets, and the replacement.
RESPELLINGS = [
    ("gfx9[45]", r"\bglc\b", "sc0"),
    ("gfx1", r"^v_(add|sub|subrev)_([iu]32|[iu]16)(?![a-z])", r"v_\1_nc_\2"),
    ("gfx1", r"^v_(add|sub)[cb](rev)?_co_u32", r"v_\1\2_co_ci_u32"),
    ("gfx1[12]", r"^ds_cmpst_(\S+ .*), (\S+), (\S+)$", r"ds_cmpstore_\1, \3, \2"),
    ("gfx12", r"(v_dual_m(?:in|ax))_f32", r"\1_num_f32"),
    ("gfx12", r"\bglc\b", "th:TH_ATOMIC_RETURN"),
    ("gfx12", r"^(t?buffer_.*\]), 0\b", r"\1, null"),
    ("/32", r"\bvcc\b(?<!b64 vcc)", "vcc_lo"),
]

KERNEL = """
.text
.p2align 8
.globl cases
.type cases,@function
cases:
{code}
  s_endpgm
.size cases, .-cases
.rodata
.p2align 6
.amdhsa_kernel cases
{directives}
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_system_sgpr_workgroup_id_x 0
  .amdhsa_group_segment_fixed_size 2048
  .amdhsa_private_segment_fixed_size 256
  .amdhsa_next_free_vgpr {registers}
  .amdhsa_next_free_sgpr 64
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 1]
amdhsa.kernels:
  - {{.name: cases, .symbol: cases.kd, .kernarg_segment_size: 16, .kernarg_segment_align: 8,
     .group_segment_fixed_size: 2048, .private_segment_fixed_size: 256, .wavefront_size: {lanes},
     .sgpr_count: 70, .vgpr_count: {registers}, .max_flat_workgroup_size: 64,
     .args: [{{.offset: 0, .size: 8, .value_kind: global_buffer}},
             {{.offset: 8, .size: 8, .value_kind: global_buffer}}]}}
.end_amdgpu_metadata
"""

BUFFER_SCRATCH = "s_add_u32 s0, s0, s8; s_addc_u32 s1, s1, 0; s_load_dwordx4 s[20:23], s[4:5], 0"
SCRATCH_SGPRS = (
    ".amdhsa_user_sgpr_private_segment_buffer 1; .amdhsa_user_sgpr_flat_scratch_init 1; "
    ".amdhsa_system_sgpr_private_segment_wavefront_offset 1"
)
GFX8_START = f"s_mov_b32 flat_scratch_lo, s7; s_add_i32 s6, s6, s8; s_lshr_b32 flat_scratch_hi, s6, 8; {BUFFER_SCRATCH}"
GFX9_START = f"s_add_u32 flat_scratch_lo, s6, s8; s_addc_u32 flat_scratch_hi, s7, 0; {BUFFER_SCRATCH}"
GFX10_START = (
    "s_add_u32 s6, s6, s8; s_addc_u32 s7, s7, 0; s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s6; "
    f"s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s7; {BUFFER_SCRATCH}"
)
# How a kernel starts, and the directives that go with it. The first that fits counts.
STARTS = [
    ("gfx8", GFX8_START, SCRATCH_SGPRS),
    ("gfx90", GFX9_START, SCRATCH_SGPRS),
    ("gfx10", GFX10_START, SCRATCH_SGPRS),
    ("", "s_load_dwordx4 s[20:23], s[0:1], 0", ".amdhsa_enable_private_segment 1"),
]


def mnemonics_in(text):
    """Two for a dual-issue instruction."""
    return [re.sub("(_e32|_e64|_sdwa)?(_dpp)?$", "", half.split()[0]) for half in text.split("::")]


def raw_bytes(line):
    return ",".join(str(byte) for word in line.split()[1:] for byte in int(word, 16).to_bytes(4, "little"))


# LLVM 22 decodes these for gfx1250 too.
RDNA4_SHAPE = re.compile(r"v_(wmma_\w+_16x16x16_|swmmac_\w+_16x16x32_|\w+_iu4)")


@cache
def opcodes_of(target):
    """For each opcode that LLVM decodes there, whether the emulator has it, and an example."""
    lines = run(os.environ["ISA_COVERAGE"], target).decode().splitlines()
    if target.startswith("gfx125"):
        lines = [line for line in lines if not RDNA4_SHAPE.search(line)]
    return [(answer == "yes", text) for answer, text in (line.split("\t", 1) for line in lines)]


@dataclass(frozen=True)
class Machine:
    target: str
    lanes: int = 64

    def __str__(self):
        return f"{self.target}/{self.lanes}"

    def matches(self, pattern):
        return re.search(pattern, str(self)) is not None

    def examples(self, pattern):
        """One for each mnemonic that matches."""
        found = {mnemonics_in(text)[0]: text for _, text in reversed(opcodes_of(self.target))}
        return {name: text for name, text in sorted(found.items()) if re.search(pattern, name)}

    def respelt(self, line):
        for targets, old, new in RESPELLINGS:
            if self.matches(targets):
                line = re.sub(old, new, line.strip())
        return line

    def assemble(self, lines):
        """Maps each line that is an instruction here to its mnemonics and its bytes."""
        done = {line: ([], raw_bytes(line)) for line in lines if line.strip().startswith(".long")}
        # Halves of registers are named in some lines, and not in the others.
        for halves in "-+" if self.matches("gfx1[12]") else "-":
            left = [line for line in dict.fromkeys(lines) if line not in done]
            command = [LLVM / "llvm-mc", "--triple=amdgcn-amd-amdhsa", f"--mcpu={self.target}", "--show-encoding"]
            command.append(f"--mattr=+wavefrontsize{self.lanes},{halves}real-true16")
            text = "\n".join(map(self.respelt, left))
            said = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
            refused = {int(number) for number in re.findall(r"^<stdin>:(\d+):\d+: error", said.stderr, re.M)}
            taken = [line for number, line in enumerate(left, 1) if number not in refused]
            encodings = re.findall(r"^\s*(.*); encoding: \[(.*)\]", said.stdout, re.M)
            for line, (printed, encoding) in zip(taken, encodings, strict=True):
                done[line] = mnemonics_in(printed), encoding
        return done

    def jit_for_tables(self):
        """The sanitizers cannot see into generated code, and make it slow to generate."""
        return [] if os.environ.get("WAVEKILN_SANITIZER_RUNTIME") else jit_in_turn(self.lanes // 64)

    def run(self, lines, result_words, given_words, vgprs=28, turn=None, keeps_denormals=False, when="always"):
        """Yields each level with the results, for one wave that runs the lines.

        They find the address of the results in s[20:21], that of the given words in s[22:23], and the lane in v0.
        """
        start, directives = next(parts for targets, *parts in STARTS if self.matches(targets))
        if self.matches("gfx9(0a|4|5)"):
            directives += f"; .amdhsa_accum_offset {vgprs}"
        if keeps_denormals:
            directives += "; .amdhsa_float_denorm_mode_32 3"
        if self.matches("gfx125"):
            directives += "; .amdhsa_named_barrier_count 1"
        if self.matches("gfx1"):
            directives += f"; .amdhsa_wavefront_size32 {int(self.lanes == 32)}"
        registers = 1024 if self.matches("gfx125") else vgprs + 36
        lines = [*start.split(";"), *lines]
        assembled = self.assemble(lines)
        code = "\n".join(f".byte {assembled[line][1]}" for line in lines)
        with tempfile.TemporaryDirectory() as scratch:
            source, given = Path(scratch) / "cases.s", Path(scratch) / "given.npy"
            source.write_text(
                KERNEL.format(
                    code=code, directives=directives.replace(";", "\n"), registers=registers, lanes=self.lanes
                )
            )
            save_words(given, given_words)
            buffers = [f"u32[{result_words}]", given]
            code = build(source, self.target, "--no-check")
            jit = self.jit_for_tables() if turn is None else jit_in_turn(turn)
            yield from launch_at_each_level(code, self.target, 1, self.lanes, buffers, result=0, jit=jit, when=when)


MACHINES = [Machine(target) for target in GCN_TARGETS + RDNA_TARGETS] + [Machine(target, 32) for target in RDNA_TARGETS]
MACHINES.append(Machine("gfx1250", 32))
