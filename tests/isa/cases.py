"""Runs single instructions on the emulator and compares registers with the manual's results.

A case is one line, `INSTRUCTIONS | INPUTS | EXPECTED`, with `;` between instructions.

    v_bfe_u32 v0, v1, v2, v3 | v1=0xabcd1234 v2=8 v3=12 | v0=0xd12

A value is an integer, or a float with the suffix h, f or d; `2h,1h` is a pair, high half first. A
register written v0:1 holds 64 bits. `v0[5]` expects a value in lane 5 only; otherwise every lane
must have it. `~` before a float allows one unit in the last place. The inputs may also set scc, vcc,
exec, m0 and mode.

Cases may use v0 to v15 and s8 to s19. They find the lane number in v20, four times that in v21,
the address of a buffer in s[22:23] and, plus v21, in v[22:23], and a resource for that buffer's
first 256 bytes in s[24:27]. s[0:3] is the scratch resource. Registers start as 0xdeadbeef.
"""

import re
import struct
import tempfile
from pathlib import Path

from harness import build, launch_on_each_simd

DEFAULT_MODE = 0x3F0  # Round to nearest, keep denormals, DX10 clamp, IEEE.
POISON = 0xDEADBEEF

KERNEL = """
.text
.p2align 8
.globl cases
.type cases,@function
cases:
  s_add_u32 flat_scratch_lo, s6, s8
  s_addc_u32 flat_scratch_hi, s7, 0
  s_add_u32 s0, s0, s8
  s_addc_u32 s1, s1, 0
  s_load_dwordx4 s[20:23], s[4:5], 0
  v_mov_b32 v20, v0
  v_lshlrev_b32 v21, 2, v0
  s_waitcnt lgkmcnt(0)
  v_mov_b32 v23, s23
  v_add_co_u32 v22, vcc, s22, v21
  v_addc_co_u32 v23, vcc, 0, v23, vcc
{body}
  s_endpgm
.size cases, .-cases
.rodata
.p2align 6
.amdhsa_kernel cases
  .amdhsa_user_sgpr_private_segment_buffer 1
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_user_sgpr_flat_scratch_init 1
  .amdhsa_system_sgpr_workgroup_id_x 0
  .amdhsa_system_sgpr_private_segment_wavefront_offset 1
  .amdhsa_group_segment_fixed_size 2048
  .amdhsa_private_segment_fixed_size 64
  .amdhsa_next_free_vgpr 28
  .amdhsa_next_free_sgpr 40
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 1]
amdhsa.kernels:
  - {{.name: cases, .symbol: cases.kd, .kernarg_segment_size: 16, .kernarg_segment_align: 8,
     .group_segment_fixed_size: 2048, .private_segment_fixed_size: 64, .wavefront_size: 64,
     .sgpr_count: 46, .vgpr_count: 28, .max_flat_workgroup_size: 64,
     .args: [{{.offset: 0, .size: 8, .value_kind: global_buffer}},
             {{.offset: 8, .size: 8, .value_kind: global_buffer}}]}}
.end_amdgpu_metadata
"""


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
        lines += [f"v_mov_b32 v24, {saved}", "global_store_dword v21, v24, s[20:21]"]
        lines += ["s_add_u32 s20, s20, 256", "s_addc_u32 s21, s21, 0"]
    return "\n".join(lines)


def failures(cases, target):
    """Runs the cases one after another in one wave, on each host SIMD level."""
    checks = [(case, *dword) for case in cases for dword in dwords(case.split(" | ")[2])]
    found = []
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "cases.s"
        source.write_text(KERNEL.format(body="\n".join(map(assembly_for, cases))))
        buffers = [f"u32[{len(checks) * 64}]", "u32[1024]"]
        for simd, words in launch_on_each_simd(build(source, target), target, 1, 64, buffers, result=0):
            for row, (case, register, only_lane, value, distance) in enumerate(checks):
                lanes = range(64) if only_lane is None else [only_lane]
                wrong = [lane for lane in lanes if abs(words[row * 64 + lane] - value) > distance]
                if wrong:
                    got = words[row * 64 + wrong[0]]
                    found.append(f"{case}\n    {register}[{wrong[0]}] is {got:#x}, not {value:#x} ({simd})")
    return found
