#!/bin/sh
# Builds an int8 GEMM for gfx942, renames registers inside the finished program, and runs it again.
#   examples/tune_gemm/run.sh [DEVICE]
set -eu
device=${1:-emu:gfx942}
here=$(dirname "$(readlink -f "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

wavekiln cc --offload-arch=gfx942 -O3 "$here/gemm.hip" -o gemm
wavekiln run --device "$device" -- ./gemm

wavekiln disasm gemm --kernel gemm -o old.s
"$here/rename.py" gemm 8 <old.s >new.s
grep -h -m1 v_mfma old.s new.s

# The new registers lie beyond those that the kernel asked for, so its descriptor has to grow.
wavekiln patch gemm new.s --fit-registers -o gemm.new
wavekiln run --device "$device" -- ./gemm.new
