# shellcheck shell=bash
# The part of scripts/setup for any other Linux. It needs no root, and fills only .tools.

conda=$(command -v "${MAMBA_EXE:-micromamba}" mamba "${CONDA_EXE:-conda}" | sed -n 1p) || true
conda_forge=(--override-channels --channel conda-forge)

llvm_version=22.1.0
conda_packages=(
  # To build. The old C library lets what is built run on RHEL 8 too.
  {llvmdev,clangdev,clangxx,lld}"=$llvm_version" sysroot_linux-64=2.28 cmake ninja ccache cli11 zstd zlib
  lz4-c libedit
  # To test
  gtest lit python numpy ml_dtypes msgpack-python pytest git make groff fish parallel procps-ng spirv-tools
)

# conda_create NAME PACKAGE...: makes .tools/NAME.
conda_create() {
  [[ -n $conda ]] || fail "the tools have to come from conda-forge. Put micromamba, mamba or conda on the PATH; none needs root."
  "$conda" create --quiet --yes "${conda_forge[@]}" --prefix "$PWD/.tools/$1" "${@:2}"
}

# The address of one of LLVM's packages. It prints nothing if the channel has none.
conda_file() {
  "$conda" search --json "${conda_forge[@]}" "$1=$llvm_version" | grep -oP '"url": *"\K[^"]+' | sed -n 1p
}

install_from_conda() {
  if [[ ! -e .tools/conda/lib/libMLIRIR.a ]]; then
    echo "Installing LLVM 22 and the other tools from conda-forge into .tools/conda"
    # CMake would keep the compiler that it found before.
    rm -f build/CMakeCache.txt
    conda_create conda "${conda_packages[@]}"
    # By address, since some mirrors lack the shared library, which only the plugin for mlir-opt needs.
    local mlir
    mapfile -t mlir < <(for package in libmlir22 mlir; do conda_file $package || true; done)
    "$conda" install --quiet --yes --prefix "$PWD/.tools/conda" "${mlir[@]}"
  fi
  PATH=$PWD/.tools/conda/bin:$PATH
}
