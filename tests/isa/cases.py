"""Runs single instructions on the emulator and compares registers with the manual's results.

A case is one line, `INSTRUCTIONS | INPUTS | EXPECTED`, with `;` between instructions.

    v_bfe_u32 v0, v1, v2, v3 | v1=0xabcd1234 v2=8 v3=12 | v0=0xd12

A value is an integer, or a float with the suffix h, f or d; `2h,1h` is a pair, high half first. A
register written v0:1 holds 64 bits. `v0[5]` expects a value in lane 5 only; otherwise every lane
must have it. `~` before a float allows one unit in the last place. The inputs may also set scc, vcc,
exec, m0 and mode.

Cases may use v0 to v15, a0 to a15 and s8 to s19. They find the lane number in v20, four times that in v21,
the address of a buffer in s[22:23] and, plus v21, in v[22:23], and a resource for that buffer's
first 256 bytes in s[24:27]. s[0:3] is the scratch resource, except on gfx942. Registers start as 0xdeadbeef.
"""

import re
import struct
import subprocess
import tempfile
from pathlib import Path

from harness import CLANG, build, launch_on_each_simd

DEFAULT_MODE = 0x3F0  # Round to nearest, keep denormals, DX10 clamp, IEEE.
POISON = 0xDEADBEEF

KERNEL = """
.text
.p2align 8
.globl cases
.type cases,@function
cases:
{start}
  v_mov_b32 v20, v0
  v_lshlrev_b32 v21, 2, v0
  s_waitcnt lgkmcnt(0)
  v_mov_b32 v22, s22
  v_mov_b32 v23, s23
  v_mad_u64_u32 v[22:23], vcc, v20, 4, v[22:23]
  v_mov_b32 v26, s20
  v_mov_b32 v27, s21
  v_mad_u64_u32 v[26:27], vcc, v20, 4, v[26:27]
{body}
  s_endpgm
.size cases, .-cases
.rodata
.p2align 6
.amdhsa_kernel cases
{directives}
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_system_sgpr_workgroup_id_x 0
  .amdhsa_group_segment_fixed_size 2048
  .amdhsa_private_segment_fixed_size 64
  .amdhsa_next_free_vgpr 48
  .amdhsa_next_free_sgpr 40
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 1]
amdhsa.kernels:
  - {{.name: cases, .symbol: cases.kd, .kernarg_segment_size: 16, .kernarg_segment_align: 8,
     .group_segment_fixed_size: 2048, .private_segment_fixed_size: 64, .wavefront_size: 64,
     .sgpr_count: 46, .vgpr_count: 48, .max_flat_workgroup_size: 64,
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
# How a kernel starts on each target, and the directives that go with it.
STARTS = {
    "gfx803": (GFX8_START, SCRATCH_SGPRS),
    "gfx90a": (GFX9_START, f"{SCRATCH_SGPRS}; .amdhsa_accum_offset 28"),
    "gfx942": ("s_load_dwordx4 s[20:23], s[0:1], 0", ".amdhsa_enable_private_segment 1; .amdhsa_accum_offset 28"),
}


def bits_of(text):
    if "," in text:
        high, low = text.split(",")
        return (bits_of(high) & 0xFFFF) << 16 | bits_of(low) & 0xFFFF
    if re.fullmatch(r"-?(0x[0-9a-f]+|\d+)", text):
        return int(text, 0)
    number = float.fromhex(text[:-1]) if "0x" in text else float(text[:-1])
    return int.from_bytes(struct.pack("<" + {"h": "e", "f": "f", "d": "d"}[text[-1]], number), "little")


def dwords(assignments):
    """Yields (register, lane or None, value, allowed distance) for each 32-bit register named."""
    for assignment in assignments.split():
        name, lane, near, text = re.fullmatch(r"([\w:]+)(?:\[(\d+)\])?=(~?)(\S+)", assignment).groups()
        registers = [name]
        if name in ("vcc", "exec"):
            registers = [f"{name}_lo", f"{name}_hi"]
        elif ":" in name:
            registers = [name[0] + number for number in name[1:].split(":")]
        for index, register in enumerate(registers):
            value = bits_of(text) >> 32 * index & 0xFFFFFFFF
            yield register, None if lane is None else int(lane), value, int(bool(near) and index == 0)


def assembly_for(case):
    instructions, inputs, expected = case.split(" | ")
    lines = [f"s_setreg_imm32_b32 hwreg(HW_REG_MODE), {DEFAULT_MODE}", "s_mov_b64 vcc, 0", "s_mov_b32 m0, 0"]
    lines += ["s_mov_b64 s[24:25], s[22:23]", "s_mov_b32 s26, 256", "s_mov_b32 s27, 0x27000", "s_cmp_eq_u32 0, 1"]
    lines += [f"v_mov_b32 v{number}, {POISON}" for number in range(16)]
    lines += [f"s_mov_b32 s{number}, {POISON}" for number in range(8, 20)]
    for register, _, value, _ in sorted(dwords(inputs), key=lambda dword: dword[0].startswith("exec")):
        special = {"scc": f"s_cmp_eq_u32 {value}, 1", "mode": f"s_setreg_imm32_b32 hwreg(HW_REG_MODE), {value}"}
        unit = "v" if re.fullmatch(r"v\d+", register) else "s"
        lines.append(special.get(register, f"{unit}_mov_b32 {register}, {value}"))
    lines += instructions.split(";")

    lines += ["s_cselect_b32 s30, 1, 0", "s_mov_b64 s[28:29], exec", "s_mov_b64 exec, -1"]
    for register, *_ in dwords(expected):
        saved = {"scc": "s30", "exec_lo": "s28", "exec_hi": "s29"}.get(register, register)
        lines += [f"v_mov_b32 v24, {saved}", "flat_store_dword v[26:27], v24"]
        lines.append("v_mad_u64_u32 v[26:27], s[32:33], 16, 16, v[26:27]")
    return "\n".join(lines)


def spelled_alike_on(target, cases):
    """The cases whose instructions the assembler takes for the target."""
    lines = [(case, line) for case in cases for line in case.split(" | ")[0].split(";")]
    command = [CLANG.with_name("llvm-mc"), "--triple=amdgcn-amd-amdhsa", f"--mcpu={target}", "--filetype=null"]
    text = "\n".join(line for _, line in lines)
    errors = subprocess.run(command, input=text, capture_output=True, text=True, check=False).stderr
    refused = {lines[int(number) - 1][0] for number in re.findall(r"^<stdin>:(\d+):\d+: error", errors, re.M)}
    return [case for case in cases if case not in refused]


def failures(cases, target):
    """Runs the cases one after another in one wave, on each host SIMD level."""
    checks = [(case, *dword) for case in cases for dword in dwords(case.split(" | ")[2])]
    found = []
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "cases.s"
        start, directives = (part.replace(";", "\n") for part in STARTS.get(target, (GFX9_START, SCRATCH_SGPRS)))
        source.write_text(KERNEL.format(start=start, directives=directives, body="\n".join(map(assembly_for, cases))))
        buffers = [f"u32[{len(checks) * 64}]", "u32[1024]"]
        for simd, words in launch_on_each_simd(build(source, target), target, 1, 64, buffers, result=0):
            for row, (case, register, only_lane, value, distance) in enumerate(checks):
                lanes = range(64) if only_lane is None else [only_lane]
                wrong = [lane for lane in lanes if abs(words[row * 64 + lane] - value) > distance]
                if wrong:
                    got = words[row * 64 + wrong[0]]
                    found.append(f"{case}\n    {register}[{wrong[0]}] is {got:#x}, not {value:#x} ({simd})")
    return found
