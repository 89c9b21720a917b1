#!/bin/bash
# Saves a kernel's assembly, changes one instruction, and runs both versions.
#   examples/assembly_kernel/run.sh [TARGET] [WAVEKILN]
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
target=${1:-gfx801}
wavekiln=$(readlink -f "$(command -v "${2:-wavekiln}")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$wavekiln" cc --offload-arch="$target" -save-temps -c "$here/vector_square.hip"
mv "vector_square-hip-amdgcn-amd-amdhsa-$target.s" square.s
sed 's/v_mul_f32/v_add_f32/' square.s >double.s

"$wavekiln" cc --offload-arch="$target" -c "$here/host.cpp"
for kernel in square double; do
  "$wavekiln" cc --offload-arch="$target" host.o $kernel.s -o $kernel
  printf '%s: ' $kernel
  "$wavekiln" run --device "emu:$target" -- ./$kernel
done
