#!/usr/bin/env python3
"""Times each vector ALU instruction in the interpreter, as a multiple of an add in a wave of 64.

bench/instructions.py [TARGET...]
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COVERAGE = ROOT / "build/tools/isa-coverage/wavekiln-isa-coverage"
LIMIT = 20
COPIES = 16
# An ordinary number as an f32, as two f16s, and as either half of an f64.
FILLING = 0x3FC03E00

KERNEL = """.globl {name}
.p2align 8
.type {name},@function
{name}:
  s_load_dword s20, s[0:1], 0
  s_waitcnt lgkmcnt(0)
{fill}
  s_mov_b32 exec_lo, {exec_lo}
.L{name}:
{body}
  s_sub_u32 s20, s20, 1
  s_cmp_lg_u32 s20, 0
  s_cbranch_scc1 .L{name}
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel {name}
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_kernarg_size 4
  .amdhsa_next_free_vgpr 128
  .amdhsa_next_free_sgpr 24
  .amdhsa_float_denorm_mode_32 3
  {setting}
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {{.name: {name}, .symbol: {name}.kd, .kernarg_segment_size: 4, .kernarg_segment_align: 4,
     .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: {lanes},
     .sgpr_count: 32, .vgpr_count: 128, .max_flat_workgroup_size: 64,
     .args: [{{.offset: 0, .size: 4, .value_kind: by_value}}]}}
.end_amdgpu_metadata
"""


def examples(target: str) -> dict[str, str]:
    """The plainest form of each implemented instruction, by its mnemonic."""
    listed = subprocess.run([COVERAGE, target], capture_output=True, text=True, check=True).stdout
    found: dict[str, str] = {}
    for text in re.findall(r"^yes\t(v_.*)", listed, re.MULTILINE):
        # Comparisons differ only in their relation, and these others change EXEC or are timed elsewhere.
        if not re.search(r"dpp|sdwa|dual|mfma|mma|cmpx|v_cmp_(?!lt|class)|accvgpr|illegal", text):
            # LLVM 22 assembles the halves of registers only for RDNA 3, and some default op_sel_hi not at all.
            plain = re.sub(r"\.l\b| op_sel_hi:\S+", "", text)
            found.setdefault(re.sub(r"_e(32|64)$", "", text.split()[0]), plain)
    return found


def nanoseconds(text: str, target: str, folder: Path, exec_lo: int = -1) -> float | None:
    """For one wave. None if the example does not assemble, or cannot run as it stands."""
    is_rdna = target.startswith("gfx1")
    source, code = folder / "k.s", folder / "k.co"
    source.write_text(
        KERNEL.format(
            name="k",
            fill="\n".join(f"v_mov_b32 v{number}, {FILLING}\nv_swap_b32 v{number}, v{number}" for number in range(80)),
            exec_lo=exec_lo,
            body="\n".join([text] * COPIES),
            setting=".amdhsa_wavefront_size32 1" if is_rdna else ".amdhsa_accum_offset 128",
            lanes=32 if is_rdna else 64,
        )
    )
    build = ["wavekiln", "build", str(source), "--target", target, "--no-check", "--no-cache", "-o", str(code)]
    if subprocess.run(build, capture_output=True, check=False).returncode != 0:
        return None

    # Other work on the machine only ever adds to a time.
    rounds = 2000
    times: list[float] = []
    while len(times) < 3:
        launch = ["wavekiln", "launch", str(code), "--grid", "1", "--block", "32" if is_rdna else "64"]
        ran = subprocess.run([*launch, "--arg", f"u32:{rounds}"], capture_output=True, text=True, check=False)
        took = re.search(r"in ([\d.]+) ms", ran.stdout + ran.stderr)
        if ran.returncode != 0 or took is None:
            return None
        if times or float(took[1]) > 5 or rounds > 10**6:
            times.append(float(took[1]) * 1e6 / (rounds * COPIES))
        else:
            rounds *= 8
    return min(times)


def main() -> None:
    # The JIT would see that the copies of an instruction all give the same.
    os.environ |= {"WAVEKILN_EMU_THREADS": "1", "WAVEKILN_EMU_JIT": "off"}
    with tempfile.TemporaryDirectory() as scratch:
        folder, add_text = Path(scratch), "v_add_f32 v0, v16, v32"
        add = nanoseconds(add_text, "gfx942", folder) or sys.exit("cannot time an add")
        print(f"An add takes {add:.1f} ns in a wave of 64.")
        for target in sys.argv[1:] or ["gfx942", "gfx1200"]:
            whole, partial = (nanoseconds(add_text, target, folder, mask) or 0 for mask in (-1, 0x55))
            print(f"{target}: an add costs {whole / add:.1f}, and {partial / add:.1f} with some lanes inactive")
            times = {name: nanoseconds(text, target, folder) for name, text in examples(target).items()}
            costs = {name: time / add for name, time in times.items() if time is not None}
            slow = sorted((name for name in costs if costs[name] > LIMIT), key=lambda name: -costs[name])
            print(f"  {len(costs)} instructions timed and {len(times) - len(costs)} not", end="; ")
            print(f"median {statistics.median(costs.values()):.1f}; {len(slow)} above {LIMIT}")
            print("  " + ", ".join(f"{name} {costs[name]:.0f}" for name in slow))


if __name__ == "__main__":
    main()
