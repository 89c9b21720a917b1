"""Short listings as the kernels of one code object, and what `wavekiln check` finds in each."""

import json
import re
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from harness import LLVM, WAVEKILN, run

KERNEL = """
.text
.globl {name}
.protected {name}
.p2align 8
.type {name},@function
{name}:
{body}
.size {name}, .-{name}
.rodata
.p2align 6
.amdhsa_kernel {name}
{directives}
.end_amdhsa_kernel
"""
METADATA = """
  - {{.name: {name}, .symbol: {name}.kd, .kernarg_segment_size: 16, .kernarg_segment_align: 8,
     .group_segment_fixed_size: 0, .private_segment_fixed_size: {scratch}, .wavefront_size: {wave},
     .sgpr_count: {sgprs}, .vgpr_count: {vgprs}, .max_flat_workgroup_size: 256}}
"""


@dataclass(frozen=True)
class Listing:
    """Lines are separated by semicolons. Labels are numbers, as in `1:` and `s_branch 1f`."""

    body: str
    vgprs: int = 128
    sgprs: int = 64
    accum_offset: int = 64
    ending: str = "s_endpgm"
    directives: tuple = ()  # More for the descriptor, as pairs.


def is_rdna(target):
    return target.startswith("gfx1")


def source_of(target, listings, is_wave64=False):
    kernels, metadata = [], []
    for index, listing in enumerate(listings):
        directives = {"next_free_vgpr": listing.vgprs, "next_free_sgpr": listing.sgprs}
        if is_rdna(target):
            directives["wavefront_size32"] = int(not is_wave64)
        if target.startswith(("gfx90a", "gfx94", "gfx95")):
            directives["accum_offset"] = min(listing.accum_offset, listing.vgprs)
        directives |= dict(listing.directives)
        fields = {
            "name": f"k{index}",
            "body": f"{listing.body}; {listing.ending}".replace(";", "\n"),
            "directives": "\n".join(f".amdhsa_{name} {value}" for name, value in directives.items()),
            "wave": 32 if is_rdna(target) and not is_wave64 else 64,
            "scratch": directives.get("private_segment_fixed_size", 0),
        }
        kernels.append(KERNEL.format(**fields))
        metadata.append(METADATA.format(**fields, sgprs=listing.sgprs, vgprs=listing.vgprs))
    notes = f".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels:{''.join(metadata)}\n.end_amdgpu_metadata\n"
    return "".join(kernels) + notes


def link(relocatable):
    code = relocatable.with_suffix(".hsaco")
    run(LLVM / "ld.lld", "-shared", relocatable, "-o", code)
    return code


def check(code):
    done = subprocess.run([WAVEKILN, "check", "--json", code], capture_output=True, text=True, check=False)
    findings = json.loads(done.stdout)["findings"]
    assert done.returncode == any(finding["severity"] == "error" for finding in findings), done.stderr
    return findings


def findings_in(target, listings):
    """A list of findings for each listing. The stock tools build them, since `wavekiln build` would refuse."""
    processor, _, feature = target.partition(":")
    options = [f"-mcpu={processor}", *([f"-mattr={feature[-1]}{feature[:-1]}"] if feature else [])]
    is_wave64 = feature == "wavefrontsize64+"
    with tempfile.TemporaryDirectory() as scratch:
        source, relocatable = Path(scratch) / "k.s", Path(scratch) / "k.o"
        source.write_text(source_of(target, listings, is_wave64))
        run(LLVM / "llvm-mc", "-triple=amdgcn-amd-amdhsa", *options, "-filetype=obj", source, "-o", relocatable)
        by_kernel = defaultdict(list)
        for finding in check(link(relocatable)):
            by_kernel[finding["kernel"]].append(finding)
    return [by_kernel[f"k{index}"] for index in range(len(listings))]


def first_quoted(fix):
    return re.search("`(.*?)`", fix)[1]
