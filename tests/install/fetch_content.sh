#!/bin/bash
# Builds examples/cmake_project with wavekiln's last commit from FetchContent, and runs its tests.
#   fetch_content.sh CHECKOUT CLANG++
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cmake -G Ninja -S "$1/examples/cmake_project" -B "$work" -DCMAKE_CXX_COMPILER="$2" -DWAVEKILN_GIT_URL="file://$1"
cmake --build "$work" --parallel "$(nproc)"
ctest --test-dir "$work" --output-on-failure --no-tests=error
