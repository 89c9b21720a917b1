#!/usr/bin/env python3
"""Renames every VGPR in the listing of one kernel, by adding an even number: rename.py gemm 8 < old.s > new.s"""

import re
import sys

kernel, distance = sys.argv[1], int(sys.argv[2])


def moved(registers: re.Match[str]) -> str:
    return re.sub(r"\d+", lambda number: str(int(number[0]) + distance), registers[0])


for line in sys.stdin:
    print(re.sub(r"\bv(\d+\b|\[\d+:\d+\])", moved, line), end="")
    if line.strip() == f"{kernel}:":
        print(f"\tv_mov_b32 v{distance}, v0  // The work-item's number still arrives in v0.")
