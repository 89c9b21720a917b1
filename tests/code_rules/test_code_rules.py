"""The static rules for machine code, on listings that are just wrong and just right.

The counts are those of AMD's ISA manuals (the sections "Data Dependency Resolution" and "Manually Inserted Wait
States", and the matrix chapter's table), or else those of LLVM's GCNHazardRecognizer.
"""

import random
import re
import sys
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

from harness import LLVM, WAVEKILN, in_parallel, run
from listings import Listing, check, findings_in, first_quoted, link

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
import mutate

GCN = ["gfx803", "gfx906"]
CDNA = ["gfx908", "gfx90a", "gfx942", "gfx950"]
RDNA = ["gfx1030", "gfx1100", "gfx1201"]
ALL = GCN + CDNA + RDNA
GFX9 = ["gfx906", *CDNA]
CDNA3 = ["gfx942", "gfx950"]
CDNA2_ON = ["gfx90a", *CDNA3]
WAVE64 = "gfx1100:wavefrontsize64+"
ERROR, WARNING, NOTE = "error", "warning", "note"


def all_but(*left_out):
    return [target for target in ALL if target not in left_out]


def spelled(text, target):
    """Writes out the capitalised shorthand that the generations spell differently."""
    is_split = target.startswith("gfx12")
    for pattern, usual, special, is_special in [
        (r"LOAD (v\d+)", r"global_load_dword \1, v[62:63], off", r"flat_load_dword \1, v[62:63]", target == "gfx803"),
        (r"STORE", "global_store_dword v[62:63], v61, off", "flat_store_dword v[62:63], v61", target == "gfx803"),
        (r"VM\((\d+)\)", r"s_waitcnt vmcnt(\1)", r"s_wait_loadcnt 0x\1", is_split),
        (r"DS\((\d+)\)", r"s_waitcnt lgkmcnt(\1)", r"s_wait_dscnt 0x\1", is_split),
        (r"KM\((\d+)\)", r"s_waitcnt lgkmcnt(\1)", r"s_wait_kmcnt 0x\1", is_split),
        (r"BARRIER", "s_barrier", "s_barrier_signal -1; s_barrier_wait -1", is_split),
    ]:
        text = re.sub(pattern, special if is_special else usual, text)
    return re.sub(r"USE (\w+)", r"v_mov_b32 v60, \1", text)


def far(label, instruction):
    return (
        f"s_getpc_b64 s[8:9]; 9:; s_add_u32 s8, s8, ({label} - 9b) & 0xffffffff;"
        f"s_addc_u32 s9, s9, ({label} - 9b) >> 32; {instruction} s[8:9]"
    )


CALL = far("1f", "s_swappc_b64 s[30:31],")
RETURN = "s_setpc_b64 s[30:31]"
TENSILE_JUMP = (
    "s_getpc_b64 s[8:9]; 9:; s_add_i32 s10, {} - 9b - 4, 4; s_cmp_ge_i32 s10, 0; s_cbranch_scc1 8f;"
    "s_abs_i32 s10, s10; s_sub_u32 s8, s8, s10; s_subb_u32 s9, s9, 0; s_setpc_b64 s[8:9];"
    "8:; s_add_u32 s8, s8, s10; s_addc_u32 s9, s9, 0; s_setpc_b64 s[8:9]"
)
CHOSEN_CALL = (
    f"s_cbranch_scc1 7f; {far('1f', 's_mov_b64 s[12:13],')}; s_branch 6f;"
    f"7:; {far('2f', 's_mov_b64 s[12:13],')}; 6:; s_swappc_b64 s[30:31], s[12:13]"
)
LDS_LOADS = [f"ds_read_b32 v{number}, v0;" for number in range(1, 17)]
DIRECT_LOAD = "buffer_load_dword v0, s[0:3], 0 offen lds"
TENSOR = "tensor_load_to_lds s[16:19], s[24:31]"

# Targets, a listing with @ where its wait belongs, the weakest wait that will do, and the severity without it.
WAITS = [
    (ALL, "LOAD v1; @; USE v1", "VM(0)", ERROR),
    (ALL, "LOAD v1; LOAD v2; LOAD v3; @; USE v1", "VM(2)", ERROR),
    (ALL, "LOAD v1; LOAD v2; VM(1); @; USE v2", "VM(0)", ERROR),
    (ALL, "LOAD v1; LOAD v2; @; v_add_f32 v3, v1, v2", "VM(0)", ERROR),
    (ALL, "LOAD v1; LOAD v2; @; USE v1; USE v1", "VM(1)", ERROR),
    (ALL, "LOAD v1; @; v_mov_b32 v1, 0", "VM(0)", ERROR),
    (all_but("gfx803"), "LOAD v1; DS(0); @; ds_write_b32 v0, v1", "VM(0)", ERROR),
    (ALL, "flat_load_dword v1, v[2:3]; DS(0); @; USE v1", "VM(0)", WARNING),
    (GCN + CDNA, "LOAD v1; STORE; @; USE v1", "VM(1)", ERROR),
    (RDNA, "LOAD v1; STORE; VM(1); @; USE v1", "VM(0)", ERROR),
    (RDNA[:2], "LOAD v1; s_waitcnt_vscnt null, 0; @; USE v1", "VM(0)", ERROR),
    (RDNA[:2], "global_atomic_add v1, v0, v4, s[0:1] glc; global_atomic_add v0, v4, s[0:1]; @; USE v1", "VM(0)", ERROR),
    (ALL, "ds_read_b32 v1, v0; ds_write_b32 v0, v0; @; USE v1", "DS(1)", ERROR),
    (ALL, "ds_read_b64 v[2:3], v0; s_load_dword s4, s[0:1], 0; DS(1); @; USE v3", "DS(0)", ERROR),
    (ALL, "s_load_dword s4, s[0:1], 0; s_load_dword s5, s[0:1], 4; KM(1); @; USE s4", "KM(0)", ERROR),
    (ALL, "s_load_dwordx2 vcc, s[0:1], 0; @; v_cndmask_b32 v0, v1, v2", "KM(0)", ERROR),
    (["gfx1201"], "s_load_dword s4, s[0:1], 0; DS(0); @; USE s4", "KM(0)", ERROR),
    (["gfx1201"], "LOAD v1; LOAD v2; s_wait_loadcnt_dscnt 0x100; USE v1; @; USE v2", "VM(0)", ERROR),
    (["gfx1201"], "LOAD v1; @; LOAD v1", "VM(0)", WARNING),
    (["gfx1010", "gfx1250"], "LOAD v1; LOAD v2; @; USE v1", "VM(1)", ERROR),
    (
        ["gfx1250"],
        "global_load_async_to_lds_b32 v0, v[2:3], off; VM(0); @; ds_load_b32 v1, v0",
        "s_wait_asynccnt 0x0",
        WARNING,
    ),
    (["gfx1250"], f"{TENSOR}; s_wait_asynccnt 0; @; ds_load_b32 v1, v0", "s_wait_tensorcnt 0x0", WARNING),
    # As AMD's own assembler writes it.
    (["gfx1250"], ".long 0xd0310000, 0, 0x7c7c1810; @; ds_load_b32 v1, v0", "s_wait_tensorcnt 0x0", WARNING),
    (ALL, "LOAD v1; @; ds_read_b32 v1, v0", "VM(0)", WARNING),
    # One short of filling the counter. So many take longer than a load usually does.
    (GCN + CDNA, "".join(LDS_LOADS[:15]) + "@; USE v1", "DS(14)", WARNING),
    (RDNA[:2], "".join(LDS_LOADS) + "@; USE v1", "DS(15)", ERROR),
    (GFX9, "LOAD v1;" + "LOAD v2;" * 62 + "@; USE v1", "VM(62)", WARNING),
    (RDNA[:2], "LOAD v1;" + "LOAD v2;" * 62 + "@; USE v1", "VM(62)", ERROR),
    # aiter leaves out such waits.
    (CDNA, "ds_read_b32 v1, v0; s_nop 15; @; USE v1", "DS(0)", WARNING),
    (CDNA, "ds_read_b32 v1, v0; s_nop 7; @; USE v1", "DS(0)", ERROR),
    (["gfx1100"], "global_load_short_d16 v1, v[62:63], off; @; ds_write_b16 v0, v1", "VM(0)", ERROR),
    (["gfx1030"], "ds_read_b32 v1, v0; flat_load_dword v4, v[62:63]; @; USE v1", "DS(1)", ERROR),
    # Branches.
    (ALL, "LOAD v1; 1:; @; USE v1; LOAD v1; s_cbranch_scc1 1b", "VM(0)", ERROR),
    (ALL, "1:; @; USE v1; LOAD v1; s_cbranch_scc1 1b", "VM(0)", WARNING),
    (ALL, "s_cbranch_execz 1f; LOAD v1; 1:; @; USE v1", "VM(0)", ERROR),
    (ALL, "LOAD v1; s_cbranch_scc1 1f; VM(0); 1:; @; USE v1", "VM(0)", WARNING),
    (ALL, "LOAD v1; s_cbranch_scc1 1f; LOAD v2; 1:; VM(1); @; USE v1", "VM(0)", WARNING),
    (ALL, "LOAD v1; s_not_b64 exec, exec; @; v_mov_b32 v1, 0", "VM(0)", WARNING),
    (ALL, f"LOAD v1; {far('1f', 's_setpc_b64')}; VM(0); 1:; @; USE v1", "VM(0)", ERROR),
    (GFX9, f"LOAD v1; {TENSILE_JUMP.format('1f')}; VM(0); 1:; @; USE v1", "VM(0)", ERROR),
    (GFX9, f"s_branch 2f; 1:; @; USE v1; s_endpgm; 2:; LOAD v1; {TENSILE_JUMP.format('1b')}", "VM(0)", ERROR),
    (GFX9, f"{CHOSEN_CALL}; s_endpgm; 1:; LOAD v1; @; USE v1; {RETURN}; 2:; {RETURN}", "VM(0)", ERROR),
    (GFX9, f"{CHOSEN_CALL}; s_endpgm; 1:; {RETURN}; 2:; LOAD v1; @; USE v1; {RETURN}", "VM(0)", ERROR),
    (ALL, f"LOAD v1; {CALL}; USE v1; s_endpgm; 1:; @; USE v1; {RETURN}", "VM(0)", ERROR),
    (ALL, f"{CALL}; s_endpgm; 1:; LOAD v1; @; {RETURN}", "VM(0)", WARNING),
    # LDS.
    (ALL, "ds_write_b32 v0, v1; @; BARRIER; BARRIER", "DS(0)", WARNING),
    (ALL, "ds_read_b32 v1, v0; ds_swizzle_b32 v2, v0; @; BARRIER", "DS(1)", WARNING),
    (ALL, "ds_read_b32 v1, v0; @; BARRIER; USE v1", "DS(0)", ERROR),
    (["gfx906", "gfx942"], f"{DIRECT_LOAD}; @; ds_read_b32 v1, v0", "VM(0)", WARNING),
]

NEEDS_NO_WAIT = [
    (["gfx1100"], "global_load_short_d16 v1, v[62:63], off; ds_write_b16_d16_hi v0, v1"),
    (["gfx1100"], "global_load_short_d16_hi v1, v[62:63], off; ds_write_b16 v0, v1"),
    (ALL, "LOAD v1; USE v2; STORE; v_mov_b32 v61, 0"),
    (all_but("gfx1201"), "LOAD v1; LOAD v1; VM(0); USE v1"),
    (GCN + CDNA, "".join(LDS_LOADS) + "USE v1"),
    (["gfx803"], "LOAD v1;" + "LOAD v2;" * 15 + "USE v1"),
    (GFX9 + RDNA[:2], "LOAD v1;" + "LOAD v2;" * 63 + "USE v1"),
    (ALL, "s_cbranch_scc1 1f; LOAD v1; s_endpgm; 1:; USE v1"),
    (ALL, "LOAD v1; 1:; LOAD v2; VM(1); USE v1; LOAD v1; VM(1); USE v2; s_cbranch_scc1 1b"),
    (["gfx1201"], "LOAD v1; ds_read_b32 v2, v0; s_wait_idle; USE v1; USE v2"),
    (["gfx906", "gfx942"], f"{DIRECT_LOAD}; {DIRECT_LOAD}; VM(1); BARRIER; ds_read_b32 v1, v0"),
]

DPP = "v_mov_b32 v2, v1 row_shr:1"
CMPX = "v_cmpx_eq_u32 vcc, v0, v1"
READ_LANE = "v_readfirstlane_b32 s4, v0"
WIDE_STORE = "flat_store_dwordx4 v[0:1], v[4:7]"
DOT = "v_dot2_f32_f16 v1, v2, v3, v1"
READ_A0, WRITE_A0 = "v_accvgpr_read_b32 v9, a0", "v_accvgpr_write_b32 a0, 0"
STORE_A0 = "global_store_dword v[0:1], a0, off"
DGEMM = "v_mfma_f64_16x16x4f64 a[0:7], v[0:1], v[2:3], a[0:7]"
SMALL_DGEMM = "v_mfma_f64_4x4x4f64 a[0:1], v[0:1], v[2:3], a[0:1]"


def mfma(shape="32x32x8f16", result="a[0:15]", factor="v[0:1]", accumulator=None):
    return f"v_mfma_f32_{shape} {result}, {factor}, v[2:3], {accumulator or result}"


SMALL = mfma("4x4x4f16", "a[0:3]")

# The two instructions, and the wait states that each target needs between them. 0 is checked too.
# One fewer is an error, but for those in SHIPPED.
HAZARDS = [
    ("v_mov_b32 v1, 0", DPP, dict.fromkeys(GCN + CDNA, 2) | dict.fromkeys(RDNA, 0)),
    ("v_mov_b32 v3, 0", DPP, dict.fromkeys(ALL, 0)),
    (CMPX, DPP, dict.fromkeys(GCN + CDNA, 5)),
    (READ_LANE, "buffer_load_dword v1, off, s[0:3], s4", dict.fromkeys(GCN + CDNA, 5) | dict.fromkeys(RDNA, 0)),
    ("s_mov_b32 s4, 0", "buffer_load_dword v1, off, s[0:3], s4", dict.fromkeys(ALL, 0)),
    (READ_LANE, "v_readlane_b32 s5, v1, s4", dict.fromkeys(GCN + CDNA, 4)),
    ("v_cmp_eq_u32 vcc, v0, v1", "v_div_fmas_f32 v0, v1, v2, v3", dict.fromkeys(GCN + CDNA, 4)),
    ("v_cmp_eq_u32 vcc, v0, v1", "v_mov_b32 v0, src_vccz", dict.fromkeys(GCN + CDNA, 5)),
    ("s_setreg_b32 hwreg(HW_REG_MODE), s0", "s_getreg_b32 s1, hwreg(HW_REG_MODE)", dict.fromkeys(GCN + CDNA, 2)),
    ("s_setreg_b32 hwreg(HW_REG_MODE), s0", "s_getreg_b32 s1, hwreg(HW_REG_STATUS)", dict.fromkeys(GCN + CDNA, 0)),
    ("s_mov_b32 m0, 0", "s_sendmsg sendmsg(MSG_INTERRUPT)", dict.fromkeys(GCN + CDNA, 1)),
    ("s_mov_b32 m0, 0", "ds_write_addtid_b32 v0", dict.fromkeys(GFX9, 1)),
    ("s_mov_b32 m0, 0", "v_mov_b32 v0, src_lds_direct", {"gfx906": 1}),
    ("s_setvskip s0, 0", "s_getreg_b32 s1, hwreg(HW_REG_MODE)", dict.fromkeys(GCN + CDNA, 2)),
    ("s_setreg_b32 hwreg(HW_REG_MODE, 28, 1), s0", "v_mov_b32 v0, 0", dict.fromkeys(GCN + CDNA, 2)),
    ("s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s0", "v_mov_b32 v0, 0", dict.fromkeys(GCN + CDNA, 0)),
    ("v_cvt_scalef32_pk_fp4_f32 v1, v0, v0, v0", "v_mov_b32 v2, v1", {"gfx950": 1}),
    ("v_cmp_eq_u32 s[4:5], v0, v1", "v_mov_b32 v2, s4", {"gfx90a": 0, "gfx942": 2}),
    ("s_mov_b32 m0, 0", "s_movrels_b32 s0, s1", dict.fromkeys(GFX9, 1)),
    (WIDE_STORE, "v_mov_b32 v7, 0", {"gfx803": 1, "gfx90a": 1, "gfx942": 2, "gfx1030": 0}),
    ("buffer_store_dwordx4 v[4:7], off, s[0:3], s4", "v_mov_b32 v7, 0", {"gfx90a": 0, "gfx942": 1, "gfx950": 1}),
    ("v_exp_f32 v1, v0", "v_add_f32 v2, v1, v1", {"gfx90a": 0, "gfx942": 1, "gfx1030": 0, "gfx1151": 0}),
    ("v_exp_f32 v1, v0", "v_log_f32 v2, v1", {"gfx942": 0}),
    ("v_mov_b32_sdwa v1, v0 dst_sel:WORD_1", "v_mov_b32 v2, v1", {"gfx90a": 0, "gfx942": 1}),
    ("v_fma_f16 v1, v0, v0, v0 op_sel:[0,0,0,1]", "v_mov_b32 v2, v1", {"gfx90a": 0, "gfx942": 1}),
    ("v_pk_add_f16 v1, v0, v0", "v_mov_b32 v2, v1", {"gfx942": 0}),
    (READ_LANE, "v_mov_b32 v2, s4", {"gfx90a": 0, "gfx942": 2}),
    ("v_add_co_u32 v0, vcc, v0, v2", "v_addc_co_u32 v1, vcc, v1, v3, vcc", {"gfx942": 0}),
    ("v_mov_b32 v0, 0", READ_LANE, {"gfx90a": 0, "gfx942": 1}),
    (CMPX, READ_LANE, {"gfx90a": 0, "gfx942": 4}),
    ("v_mov_b32 v0, 0", "v_permlane32_swap_b32 v0, v1", {"gfx950": 2}),
    (DOT, DOT, dict.fromkeys(CDNA2_ON, 0)),
    (DOT, "v_dot2_f32_f16 v4, v1, v3, v4", dict.fromkeys(CDNA2_ON, 3)),
    (DOT, "v_mov_b32 v2, v1", {"gfx906": 0} | dict.fromkeys(CDNA2_ON, 3)),
    ("v_mov_b32 v0, 0", mfma(), dict.fromkeys(CDNA, 2)),
    (CMPX, mfma(), dict.fromkeys(CDNA, 4)),
    (WRITE_A0, mfma(), {"gfx908": 1, "gfx90a": 2}),
    (WRITE_A0, READ_A0, {"gfx908": 3, "gfx90a": 0}),
    (READ_A0, "ds_write_b32 v0, v9", {"gfx908": 2, "gfx90a": 0}),
    (mfma(), READ_A0, {"gfx908": 18, "gfx90a": 19, "gfx942": 11, "gfx950": 12}),
    (mfma("16x16x16f16", "a[0:3]"), READ_A0, {"gfx908": 10, "gfx90a": 11, "gfx942": 7, "gfx950": 8}),
    (SMALL, READ_A0, {"gfx908": 4, "gfx90a": 5, "gfx942": 5, "gfx950": 5}),
    ("v_mfma_f32_32x32x2f32 a[0:15], v0, v1, 0", READ_A0, {"gfx90a": 19, "gfx942": 18, "gfx950": 18}),
    (mfma(), WRITE_A0, {"gfx908": 15, "gfx90a": 19, "gfx942": 11}),
    (mfma(), STORE_A0, {"gfx90a": 19, "gfx942": 11}),
    (mfma(result="a[16:31]", accumulator="a[0:15]"), WRITE_A0, {"gfx908": 13, "gfx90a": 15, "gfx942": 7}),
    (mfma(), mfma(), dict.fromkeys(CDNA, 0)),
    (SMALL, SMALL, {"gfx90a": 0, "gfx942": 2}),
    (mfma(), SMALL, {"gfx908": 2, "gfx90a": 16, "gfx942": 9, "gfx950": 10}),
    (mfma(), mfma(result="a[16:31]", factor="a[0:1]"), {"gfx908": 4, "gfx90a": 19, "gfx942": 11}),
    (DGEMM, READ_A0, {"gfx90a": 11, "gfx942": 11, "gfx950": 19}),
    (DGEMM, STORE_A0, dict.fromkeys(CDNA2_ON, 18)),
    (DGEMM, SMALL_DGEMM, {"gfx90a": 9, "gfx942": 9, "gfx950": 17}),
    (SMALL_DGEMM, SMALL_DGEMM, dict.fromkeys(CDNA2_ON, 4)),
    (SMALL_DGEMM, STORE_A0, dict.fromkeys(CDNA2_ON, 9)),
]

# Where aiter's, MIOpen's, rocBLAS's or hipBLASLt's kernels keep less than the manual asks.
SHIPPED = [
    ("v_mov_b32 v1, 0", DPP, CDNA3),
    (READ_LANE, "v_mov_b32 v2, s4", CDNA3),
    ("v_mov_b32 v0, 0", "v_permlane32_swap_b32 v0, v1", CDNA3),
    ("v_mov_b32 v0, 0", mfma(), ["gfx950"]),
    (READ_A0, "ds_write_b32 v0, v9", ["gfx908"]),
    (CMPX, mfma(), CDNA),
    (mfma(), READ_A0, CDNA3),
    (mfma("16x16x16f16", "a[0:3]"), READ_A0, CDNA3),
]
LENIENT = {(first, second, target) for first, second, targets in SHIPPED for target in targets}

EXPERT = "s_setreg_imm32_b32 hwreg(26, 0, 2), 2"
ALU = "s_wait_alu depctr_"
DEPCTR = "s_waitcnt_depctr depctr_"
WMMA_11 = "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]"
WMMA_12 = "v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[16:19], v[0:7]"
WMMA_125 = "v_wmma_f32_16x16x32_f16 v[40:47], v[8:15], v[16:23], 0"
PERMLANE = "v_permlane16_b32 v2, v3, s0, s1"

# As WAITS, for the hazards that need more than a count.
FILLERS = [
    ([*GCN, "gfx90a"], f"v_mov_b32 v1, 0; s_branch 1f; s_nop 7; 1:; @; {DPP}", "s_nop 0", ERROR),
    (GCN + CDNA, f"v_mov_b32 v1, 0; @; {DPP}", "s_nop 1", ERROR),
    (["gfx942"], f"{mfma()}; @; {READ_A0}", "s_nop 10", ERROR),
    # aiter's convert a matrix result in place, one wait state early.
    (["gfx942"], f"{mfma('16x16x16f16', 'v[4:7]')}; s_nop 5; @; v_cvt_f32_i32 v4, v4", "s_nop 0", WARNING),
    # MIOpen's kernels store a copy of an AGPR at once, as the last of four registers.
    (["gfx908"], f"{READ_A0}; @; ds_write_b128 v0, v[6:9]", "s_nop 1", WARNING),
    (["gfx908"], "v_accvgpr_read_b32 v6, a0; @; ds_write_b128 v0, v[6:9]", "s_nop 1", ERROR),
    # The second matrix instruction has to wait for the first.
    (["gfx90a"], f"v_mov_b32 v4, 0; {mfma()}; @; {mfma(result='a[16:31]', factor='v[4:5]')}", "s_nop 0", WARNING),
    # LLVM keeps these, and shipped kernels do not.
    (GFX9, f"s_mov_b32 m0, 0; @; {DIRECT_LOAD}", "s_nop 0", NOTE),
    (GCN + CDNA, f"v_mov_b32 v2, 0; @; {DPP}", "s_nop 1", NOTE),
    (GCN + CDNA, "v_mov_b32 v3, 0; @; v_add_f32 v2, v1, v3 row_shr:1", "s_nop 1", NOTE),
    (CDNA3, "v_pk_mul_f32 v[4:5], v[6:7], v[8:9]; @; v_mov_b32 v3, v4", "s_nop 0", NOTE),
    (RDNA[1:], "v_mov_b32 v0, 0; @; s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)", "s_nop 0", WARNING),
    (["gfx90a"], f"v_mov_b32 v9, 0; {SMALL_DGEMM}; @; ds_write_b32 v0, v9", "s_nop 0", WARNING),
    (["gfx908"], f"v_mov_b32 v9, 0; {WRITE_A0}; @; ds_write_b32 v0, v9", "s_nop 0", WARNING),
    (["gfx1010"], "global_load_dword v1, v0, s[4:5]; @; s_mov_b32 s4, 0", f"{DEPCTR}vm_vsrc(0)", WARNING),
    (["gfx1010"], "s_load_dword s8, s[4:5], 0; @; v_readfirstlane_b32 s4, v0", "s_mov_b32 null, 0", WARNING),
    (["gfx1010"], "s_mov_b32 s4, exec_lo; @; v_cmpx_eq_u32 v0, v0", f"{DEPCTR}sa_sdst(0)", WARNING),
    (["gfx1010"], "ds_write_b32 v0, v0; s_branch 1f; 1:; @; STORE", "s_waitcnt_vscnt null, 0x0", NOTE),
    (["gfx1201"], "USE s4; s_mov_b32 s5, 0; @; s_mov_b32 s8, s5", f"{ALU}sa_sdst(0)", WARNING),
    (["gfx1201"], "1:; @; USE s4; s_mov_b32 s4, 0; s_cbranch_scc1 1b", f"{ALU}sa_sdst(0)", WARNING),
    (["gfx1201"], "USE s4; v_readfirstlane_b32 s4, v0; @; USE s4", f"{ALU}va_sdst(0)", WARNING),
    (["gfx1201"], "USE vcc_lo; v_cmp_eq_u32 vcc_lo, v0, v0; @; v_cndmask_b32 v3, v4, v5", f"{ALU}va_vcc(0)", WARNING),
    ([WAVE64], "v_cndmask_b32 v3, v4, v5, s[4:5]; s_mov_b32 s4, 0; @; USE s4", f"{DEPCTR}sa_sdst(0)", WARNING),
    (
        [WAVE64],
        "v_mov_b32 v3, 0; s_mov_b64 exec, -1; v_mov_b32 v4, 0; @; v_add_f32 v5, v3, v4",
        f"{DEPCTR}va_vdst(0)",
        WARNING,
    ),
    (["gfx1201"], f"{EXPERT}; v_mov_b32 v61, 0; v_mov_b32 v3, 0; @; STORE", f"{ALU}va_vdst(1)", WARNING),
    (["gfx1201"], f"{EXPERT}; v_exp_f32 v61, v0; v_mov_b32 v3, 0; @; STORE", f"{ALU}va_vdst(0)", WARNING),
    (["gfx1201"], f"{EXPERT}; STORE; @; v_mov_b32 v61, 0", f"{ALU}vm_vsrc(0)", WARNING),
    (GCN + CDNA, f"1:; @; {DPP}; v_mov_b32 v1, 0; s_cbranch_scc1 1b", "s_nop 0", WARNING),
    (GCN + CDNA, f"v_mov_b32 v1, 0; s_cbranch_scc1 1f; s_nop 7; 1:; @; {DPP}", "s_nop 0", WARNING),
    (CDNA3, "v_cmp_eq_u32 vcc, v0, v1; @; v_cndmask_b32 v0, v1, v2, vcc", "s_nop 1", NOTE),
    (["gfx90a:xnack+"], "LOAD v1; @; LOAD v62", "s_nop 0", WARNING),
    (["gfx1250"], f"{WMMA_125};" + "v_mov_b32 v3, 0;" * 3 + "s_nop 7; @; USE v40", "v_nop", WARNING),
    (["gfx1250"], f"{WMMA_125};" + "v_nop;" * 3 + "@; v_mov_b32 v16, 0", "v_nop", WARNING),
    (["gfx1250"], f"{WMMA_125};" + "v_nop;" * 4 + f"@; {WMMA_125.replace('16:23', '40:47')}", "v_nop", WARNING),
    (
        ["gfx1250"],
        "v_wmma_i32_16x16x64_iu8 v[40:47], v[8:15], v[16:23], 0;" + "v_nop;" * 7 + "@; USE v40",
        "v_nop",
        WARNING,
    ),
    (["gfx1250"], "v_exp_f32 v1, v0; @; USE v1", "v_nop", WARNING),
    (["gfx1250"], "v_tanh_f32 v1, v0; @; v_mov_b32 v0, 0", "v_nop", WARNING),
    (["gfx1030"], "global_atomic_fmax v[0:1], v2, off; @; s_denorm_mode 0", "s_nop 2", WARNING),
    (["gfx1100"], f"{WMMA_11}; s_nop 7; @; {WMMA_11.replace('8:15', '0:7')}", "v_nop", ERROR),
    (["gfx1201"], f"{WMMA_12}; {WMMA_12}; @; {WMMA_12.replace('8:11', '4:7')}", "v_nop", ERROR),
    (["gfx1010", *RDNA[1:]], f"v_cmpx_eq_u32 v0, v1; v_nop; @; {PERMLANE}", "v_mov_b32 v0, v0", ERROR),
    (["gfx1100"], "v_exp_f32 v1, v0;" + "v_mov_b32 v3, 0;" * 5 + "@; USE v1", f"{DEPCTR}va_vdst(0)", WARNING),
]

LITERAL = "v_mov_b32 v0, 0x12345"
FLOW_AND_REGISTERS = [
    (ALL, Listing(f"s_cbranch_scc1 1; {LITERAL}"), "bad-branch", ERROR),
    (ALL, Listing(f"s_cbranch_scc1 2; {LITERAL}")),
    (ALL, Listing(f"{LITERAL}; s_cbranch_scc1 -2"), "bad-branch", ERROR),
    (ALL, Listing("s_branch 32000"), "bad-branch", ERROR),
    (ALL, Listing("s_branch -32000"), "bad-branch", ERROR),
    (ALL, Listing(f"{far('1f + 4', 's_setpc_b64')}; 1:; {LITERAL}"), "bad-branch", ERROR),
    (ALL, Listing(LITERAL, ending=""), "missing-endpgm", ERROR),
    (ALL, Listing(f"s_cbranch_scc1 1f; s_endpgm; 1:; {LITERAL}", ending=""), "missing-endpgm", WARNING),
    (ALL, Listing("s_trap 2", ending="")),
    (ALL, Listing(".long 0xffffffff"), "illegal-instruction", ERROR),
    (ALL, Listing("s_branch 1f; .long 0xffffffff; 1:")),
    (ALL, Listing("v_mov_b32 v7, 0", vgprs=8)),
    (ALL, Listing("v_mov_b32 v8, 0; USE v9", vgprs=8), "register-overflow", ERROR),
    (ALL, Listing("ds_write_b128 v0, v[6:9]", vgprs=8), "register-overflow", ERROR),
    (ALL, Listing(f"{CALL}; s_endpgm; 1:; v_mov_b32 v8, 0; {RETURN}", vgprs=8), "register-overflow", ERROR),
    # v_cmp_eq_u64 vcc, 0, v[255:256], which ends beyond the VGPRs and not in the AGPRs.
    (["gfx906"], Listing(".long 0x7dd5fe80", vgprs=256)),
    (GCN + CDNA, Listing("s_mov_b32 s40, 0", sgprs=8), "register-overflow", ERROR),
    (GCN + CDNA, Listing("s_mov_b32 s40, 0; s_mov_b64 vcc, 0", sgprs=41)),
    (RDNA, Listing("s_mov_b32 s100, 0", sgprs=8)),
    # s_cbranch_scc1 63, which the assembler would pad
    (["gfx1010"], Listing(".long 0xbf85003f; .fill 63, 4, 0xbf800000"), "hazard", WARNING),
    (["gfx1010"], Listing("s_cbranch_scc1 1f; .fill 64, 4, 0xbf800000; 1:")),
    (["gfx1010"], Listing("flat_store_dword v[62:63], v61 offset:4"), "hazard", WARNING),
    # The banks go along with control, and make one name several registers.
    (["gfx1250"], Listing("s_set_vgpr_msb 0x40; s_branch 1f; s_set_vgpr_msb 0; 1:; v_mov_b32 v15, 0", vgprs=272)),
    (
        ["gfx1250"],
        Listing("s_set_vgpr_msb 0x40; s_branch 1f; s_set_vgpr_msb 0; 1:; v_mov_b32 v16, 0", vgprs=272),
        "register-overflow",
        ERROR,
    ),
    (["gfx1250"], Listing("s_set_vgpr_msb 0x40; LOAD v1; s_set_vgpr_msb 0; USE v1", vgprs=512)),
    (["gfx1250"], Listing("s_set_vgpr_msb 0x40; LOAD v1; s_set_vgpr_msb 1; USE v1", vgprs=512), "missing-wait", ERROR),
    (["gfx1250"], Listing("s_cbranch_scc1 1f; s_set_vgpr_msb 1; 1:; USE v1", vgprs=512), "not-analysed", WARNING),
    (["gfx1250"], Listing("s_cbranch_scc1 1f; s_set_vgpr_msb 4; 1:; USE v1", vgprs=512)),
    (["gfx1250"], Listing("s_add_pc_i64 4; .long 0xffffffff")),
    (["gfx1250"], Listing(f"s_add_pc_i64 4; {LITERAL}"), "bad-branch", ERROR),
    (["gfx908"], Listing("v_accvgpr_write_b32 a8, 0", vgprs=8), "register-overflow", ERROR),
    (CDNA2_ON, Listing("v_accvgpr_write_b32 a7, 0", vgprs=16, accum_offset=8)),
    (CDNA2_ON, Listing("v_accvgpr_write_b32 a8, 0", vgprs=16, accum_offset=8), "register-overflow", ERROR),
    (CDNA2_ON, Listing("v_mov_b32 v16, 0", vgprs=16, accum_offset=8), "register-overflow", ERROR),
    # v9 is a1, which is a mistake only if the code uses both names.
    (CDNA2_ON, Listing("v_accvgpr_write_b32 a0, v9", vgprs=16, accum_offset=8)),
    (CDNA2_ON, Listing("v_accvgpr_write_b32 a1, v9", vgprs=16, accum_offset=8), "register-overflow", ERROR),
]


ARGUMENTS = (("user_sgpr_kernarg_segment_ptr", 1),)
X_AND_Y, ALL_IDS = (("system_vgpr_workitem_id", 1),), (("system_vgpr_workitem_id", 2),)
SCRATCH = (("enable_private_segment", 1), ("private_segment_fixed_size", 16))
STORE_S6 = "KM(0); v_mov_b32 v61, s6; STORE"
Z_ID = "v_bfe_u32 v61, v0, 20, 10; STORE"
Y_ID = "v_lshlrev_b32 v61, 2, v1; STORE"
GROUP_Y = "s_lshl_b32 s6, s1, 2; v_mov_b32 v61, s6; STORE"
PACKED_IDS = [*CDNA2_ON, *RDNA[1:]]
# v_dual_mov_b32 v2, 7 :: v_dual_lshlrev_b32 v1, 2, v0
DUAL = ".long 0xca220087, 0x02000082"
AGAINST_DESCRIPTORS = [
    (ALL, Listing(f"s_load_dword s6, s[0:1], 12; {STORE_S6}", directives=ARGUMENTS)),
    (ALL, Listing(f"s_load_dword s6, s[0:1], 16; {STORE_S6}", directives=ARGUMENTS), "argument-overrun", WARNING),
    (ALL, Listing(f"s_load_dwordx4 s[4:7], s[0:1], 4; {STORE_S6}", directives=ARGUMENTS)),
    (ALL, Listing(f"s_load_dwordx4 s[4:7], s[0:1], 8; {STORE_S6}", directives=ARGUMENTS), "argument-overrun"),
    (PACKED_IDS, Listing(Z_ID, directives=ALL_IDS)),
    (PACKED_IDS, Listing(Z_ID, directives=X_AND_Y), "missing-id", WARNING, ".amdhsa_system_vgpr_workitem_id 2"),
    (PACKED_IDS, Listing("v_bfe_u32 v9, v0, 20, 10; STORE")),
    (PACKED_IDS, Listing(Y_ID, directives=ALL_IDS), "missing-id", WARNING),
    ([*GCN, "gfx1030"], Listing(Y_ID, directives=X_AND_Y)),
    ([*GCN, "gfx1030"], Listing(Y_ID), "missing-id", WARNING, ".amdhsa_system_vgpr_workitem_id 1"),
    (ALL, Listing(GROUP_Y), "missing-id", WARNING),
    (all_but("gfx1201"), Listing(GROUP_Y, directives=(("system_sgpr_workgroup_id_y", 1),))),
    ([*CDNA3, *RDNA[1:]], Listing("scratch_store_dword off, v0, s4"), "scratch-overflow", ERROR),
    ([*CDNA3, *RDNA[1:]], Listing("scratch_store_dword off, v0, off offset:12", directives=SCRATCH)),
    (CDNA3, Listing("scratch_store_dwordx2 off, v[4:5], off offset:12", directives=SCRATCH), "scratch-overflow"),
    ([WAVE64], Listing("s_and_saveexec_b32 s4, s5"), "wave-size", ERROR),
    ([WAVE64], Listing("s_mov_b32 exec_lo, 1; s_mov_b32 exec_hi, 0")),
    ([WAVE64], Listing(DUAL), "wave-size", ERROR),
    (["gfx1100"], Listing(DUAL)),
    (RDNA, Listing("s_and_saveexec_b64 s[4:5], s[6:7]"), "wave-size", WARNING),
    (["gfx90a"], Listing("v_lshlrev_b64 v[4:5], v7, v[4:5]", vgprs=8), "hazard", WARNING),
    (["gfx90a"], Listing("v_lshlrev_b64 v[4:5], v7, v[4:5]", vgprs=16)),
    (["gfx1100"], Listing("v_mad_u64_u32 v[4:5], null, v4, v6, 0"), "hazard", WARNING),
    (["gfx1201"], Listing("s_setreg_b32 hwreg(26, 0, 2), s4"), "not-analysed", WARNING),
    (["gfx1201"], Listing("v_mov_b32 v61, 0; STORE; v_mov_b32 v61, 0; s_mov_b32 s4, 0; USE s4")),
    (ALL, Listing("s_setpc_b64 s[4:5]"), "not-analysed", NOTE),
    # What follows a call that does not return is not run.
    (ALL, Listing(f"{CALL}; .long 0xffffffff; 1:; s_trap 2", ending="")),
    (GFX9, Listing("s_mov_b32 s100, 0; s_mov_b64 vcc, 0", sgprs=96)),
]


def nops(states):
    return "s_nop 7;" * (states // 8) + (f"s_nop {states % 8 - 1}" if states % 8 else "")


class Listings(unittest.TestCase):
    def check(self, cases):
        """Each case is a target, a listing, and its one finding as (rule, severity, first thing its fix names)."""

        def check_target(target):
            mine = [(listing, expected) for one, listing, expected in cases if one == target]
            listings = [replace(listing, body=spelled(listing.body, target)) for listing, _ in mine]
            wrong = []
            for listing, (_, expected), findings in zip(listings, mine, findings_in(target, listings), strict=True):
                findings = [one for one in findings if one["severity"] != NOTE or NOTE in expected]
                found = [(one["rule"], one["severity"], first_quoted(one["fix"] + "``")) for one in findings]
                if [one[: len(expected)] for one in found] != ([expected] if expected else []):
                    wrong.append(f"{listing.body[-200:]}\n  expected {expected}, found {found}")
            self.assertFalse(wrong, "\n".join(wrong))

        in_parallel(self, check_target, sorted({target for target, _, _ in cases}))

    def check_fixes(self, rule, rows):
        cases = []
        for targets, body, fix, severity in rows:
            for target in targets:
                expected = (rule, severity, spelled(fix, target))
                cases.append((target, Listing(body.replace("@", "")), expected))
                cases.append((target, Listing(body.replace("@", fix)), ()))
        self.check(cases)

    def test_missing_waits(self):
        self.check_fixes("missing-wait", WAITS)

    def test_code_that_needs_no_wait(self):
        self.check([(target, Listing(body), ()) for targets, body in NEEDS_NO_WAIT for target in targets])

    def test_wait_states(self):
        cases = []
        for first, second, needs in HAZARDS:
            for target, states in needs.items():
                cases.append((target, Listing(f"{first}; {nops(states)}; {second}"), ()))
                if states != 0:
                    too_close = Listing(f"{first}; {nops(states - 1)}; {second}")
                    severity = WARNING if (first, second, target) in LENIENT else ERROR
                    cases.append((target, too_close, ("hazard", severity, "s_nop 0")))
        self.check(cases)

    def test_other_hazards(self):
        self.check_fixes("hazard", FILLERS)

    def test_flow_and_registers(self):
        self.check([(one, listing, tuple(rest)) for many, listing, *rest in FLOW_AND_REGISTERS for one in many])

    def test_code_against_its_descriptor(self):
        self.check([(one, listing, tuple(rest)) for many, listing, *rest in AGAINST_DESCRIPTORS for one in many])

    def test_calls_that_cannot_be_followed(self):
        functions = (
            f"s_endpgm; .type small,@function; small: ds_read_b32 v1, v0; v_mov_b32 v2, v1; {RETURN};"
            f".type large,@function; large: v_mov_b32 v8, 0; {RETURN}"
        )
        copy = far("small", "s_mov_b64 s[10:11],")
        for target in ["gfx906", "gfx942", "gfx1201"]:
            for start, rules in [(copy, ["missing-wait"]), ("", ["missing-wait", "register-overflow"])]:
                body = f"{start}; s_swappc_b64 s[30:31], s[10:11]; {functions}"
                [findings] = findings_in(target, [Listing(body, vgprs=8)])
                self.assertEqual([finding["rule"] for finding in findings], rules)

    def test_report_names_both_instructions_and_folds_repeats(self):
        body = "ds_read_b32 v1, v0; ds_read_b32 v2, v0; v_mov_b32 v3, v1; v_mov_b32 v3, v2"
        [waits], [hazard] = findings_in("gfx906", [Listing(body), Listing(f"v_mov_b32 v1, 0; {DPP};" * 3)])
        self.assertEqual(waits["message"], "kernel 'k0' reads v1 before its load was waited for")
        self.assertIn("at 'k0'+0x10: v_mov_b32_e32 v3, v1\nafter 'k0'+0x0: ds_read_b32 v1, v0", waits["detail"])
        self.assertIn("`s_waitcnt lgkmcnt(0)` to cover later loads", waits["fix"])
        self.assertIn("and at 2 more places", hazard["detail"])

    def test_any_words_are_safe(self):
        def check_target(target):
            words = random.Random(target)

            def word():
                # Half are short conditional branches, so that paths go on for a while.
                branch = (0xBFA10000 if target in RDNA[1:] else 0xBF840000) | words.randrange(9)
                return words.choice([branch, branch ^ 0xFFFF, words.getrandbits(32), words.getrandbits(31)])

            listings = [Listing(";".join(f".long {word()}" for _ in range(60))) for _ in range(100)]
            self.assertTrue(any(findings_in(target, listings)))

        in_parallel(self, check_target, ALL)


# Intrinsic, accumulator, the other arguments, and the targets. One for each rate and pipeline.
H4, H8, I8 = "<4 x half> splat (half 1.0)", "<8 x half> splat (half 1.0)", "<8 x i32> splat (i32 1)"
PLAIN = "{0}, {0}, ACC, i32 0, i32 0, i32 0".format
SCALED = "{0}, {1}, ACC, i32 {2}, i32 {2}, i32 0, i32 3, i32 0, i32 3".format
I4 = "<4 x i32> splat (i32 1)"
MATRIX_INTRINSICS = [
    ("mfma.f32.4x4x1f32", "<4 x float>", PLAIN("float 1.0"), CDNA),
    ("mfma.f32.16x16x4f32", "<4 x float>", PLAIN("float 1.0"), CDNA),
    ("mfma.f32.32x32x1f32", "<32 x float>", PLAIN("float 1.0"), CDNA),
    ("mfma.f32.16x16x4f16", "<16 x float>", PLAIN(H4), CDNA),
    ("mfma.f32.32x32x4f16", "<32 x float>", PLAIN(H4), CDNA),
    ("mfma.f32.32x32x8f16", "<16 x float>", PLAIN(H4), CDNA),
    ("mfma.i32.4x4x4i8", "<4 x i32>", PLAIN("i32 1"), CDNA),
    ("mfma.i32.16x16x4i8", "<16 x i32>", PLAIN("i32 1"), CDNA),
    ("mfma.f64.4x4x4f64", "double", PLAIN("double 1.0"), CDNA2_ON),
    ("mfma.f64.16x16x4f64", "<4 x double>", PLAIN("double 1.0"), CDNA2_ON),
    ("mfma.f32.16x16x8.xf32", "<4 x float>", PLAIN("<2 x float> splat (float 1.0)"), ["gfx942"]),
    ("mfma.f32.32x32x4.xf32", "<16 x float>", PLAIN("<2 x float> splat (float 1.0)"), ["gfx942"]),
    ("mfma.f32.16x16x32.fp8.bf8", "<4 x float>", PLAIN("i64 1"), CDNA3),
    ("mfma.i32.32x32x16.i8", "<16 x i32>", PLAIN("i64 1"), CDNA3),
    ("smfmac.f32.16x16x32.f16", "<4 x float>", f"{H4}, {H8}, ACC, i32 0, i32 0, i32 0", CDNA3),
    ("smfmac.f32.32x32x16.f16", "<16 x float>", f"{H4}, {H8}, ACC, i32 0, i32 0, i32 0", CDNA3),
    ("mfma.f32.16x16x32.f16", "<4 x float>", PLAIN(H8), ["gfx950"]),
    ("mfma.f32.32x32x16.f16", "<16 x float>", PLAIN(H8), ["gfx950"]),
    ("mfma.scale.f32.16x16x128.f8f6f4", "<4 x float>", SCALED(I8, I8, 0), ["gfx950"]),
    ("mfma.scale.f32.32x32x64.f8f6f4", "<16 x float>", SCALED(I8, I8, 1), ["gfx950"]),
    ("mfma.scale.f32.32x32x64.f8f6f4", "<16 x float>", SCALED(I4, I4, 4), ["gfx950"]),
]
MATRIX_KERNEL = """
define amdgpu_kernel void @k{index}(ptr addrspace(1) %data) {{
  %old = load volatile {type}, ptr addrspace(1) %data
  %new = call {type} @llvm.amdgcn.{name}({arguments})
  store {type} %new, ptr addrspace(1) %data
  ret void
}}
"""


class CompiledCode(unittest.TestCase):
    """LLVM is the reference: what it writes is accepted, and is refused with one wait state less after an MFMA."""

    def check_target(self, target):
        rows = [row for row in MATRIX_INTRINSICS if target in row[-1]]
        kernels = [
            MATRIX_KERNEL.format(index=index, name=name, type=kind, arguments=arguments.replace("ACC", f"{kind} %old"))
            for index, (name, kind, arguments, _) in enumerate(rows)
        ]
        with tempfile.TemporaryDirectory() as scratch:
            source, relocatable = Path(scratch) / "k.ll", Path(scratch) / "k.o"
            source.write_text("".join(kernels))
            options = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={target}", "-filetype=obj"]
            run(LLVM / "llc", *options, source, "-o", relocatable)
            code = link(relocatable)
            self.assertEqual(check(code), [])

            listing = mutate.listing_of(code, LLVM / "llvm-objdump")
            last_mfma = {one.function: one.address for one in listing if "mfma" in one.text}
            first_nops = {}
            for mutant in mutate.with_each_nop_shorter(listing):
                if mutant.instruction.address > last_mfma[mutant.instruction.function]:
                    first_nops.setdefault(mutant.instruction.function, mutant)
            self.assertEqual(len(first_nops), len(rows))
            for mutant, verdict in mutate.verdicts(code, list(first_nops.values()), "hazard", WAVEKILN):
                self.assertEqual(verdict, ERROR, rows[int(mutant.instruction.function[1:])][0])

    def test_matrix_latencies(self):
        in_parallel(self, self.check_target, CDNA)


if __name__ == "__main__":
    unittest.main()
