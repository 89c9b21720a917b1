# shellcheck shell=bash
# Makes faulty files with the stock tools, which accept them all, and says what `check` has to find.
# The caller sets `target`, and provides k.ll with the kernel saxpy.
# shellcheck disable=SC2154

link() { ld.lld -shared "$1.o" -o "$1"; }

# from_ir OUT SED [LLC FLAGS...]
from_ir() { sed -E "$2" k.ll | llc -mcpu="$target" -filetype=obj "${@:3}" -o "$1.o" && link "$1"; }

# from_assembly OUT SED [LLC FLAGS...]
from_assembly() {
  llc -mcpu="$target" "${@:3}" k.ll -o - | sed -E "$2" >"$1.s"
  llvm-mc -triple=amdgcn-amd-amdhsa -mcpu="$target" -filetype=obj "$1.s" -o "$1.o" && link "$1"
}

# bundle OUT FILE LABEL [BUNDLER FLAGS...]
bundle() {
  clang-offload-bundler -type=o -bundle-align=4096 -input=/dev/null -input="$2" -output="$1" \
    -targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--"$3" "${@:4}"
}

# poke FILE SECTION OFFSET BYTE: for what the assembler would refuse.
poke() {
  local start
  start=$(llvm-readelf --sections --wide "$1" | sed -nE "s/.* $2 +[A-Z]+ +[0-9a-f]+ ([0-9a-f]+) .*/\1/p")
  printf '%b' "\\x$4" | dd of="$1" bs=1 seek=$((0x$start + $3)) conv=notrunc status=none
}

# finds 'error[RULE] warning[RULE]...' CHECK ARGUMENTS...: just these, each with a fix, and the exit
# status that goes with them. The output is left in `said`.
finds() {
  local status=0 expected=0
  wavekiln check "${@:2}" >said || status=$?
  cat said
  if [[ $1 == *error* ]]; then expected=1; fi
  [[ $status == "$expected" ]] &&
    [[ $(grep -oE '(error|warning|note)\[[a-z-]+\]' said | xargs) == "$1" ]] &&
    [[ $(grep -c '^  fix: ' said) == $(wc -w <<<"$1") ]]
}

line_of() { grep -n -m1 -E "$1" "$2" | cut -d: -f1; }

# run_cases TARGET...: cases.sh for each, in a shell of its own, since lit's ignores `set -e`.
run_cases() {
  for target; do
    target=$target bash -eux -o pipefail -c '. "$0"; . ./cases.sh' "${BASH_SOURCE[0]}" || return
  done
}
