#!/bin/sh
# From IR to a checked result with no host program.
#   examples/command_line.sh [WAVEKILN]
set -eu
wavekiln=${1:-wavekiln}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$wavekiln" build "$(dirname "$0")/saxpy.ll" --target gfx906 -o "$work/saxpy.hsaco"

"$wavekiln" launch "$work/saxpy.hsaco" --kernel saxpy --grid 1 --block 256 \
  --arg f32:3 --arg 'f32[6]:iota' --arg 'f32[6]:1' --arg i32:5 \
  --print y --expect 'y=f32[6]:1,4,7,10,13,1'
