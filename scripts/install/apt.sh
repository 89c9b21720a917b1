# shellcheck shell=bash
# The part of scripts/setup for Debian 12 and 13.

# shellcheck source=/dev/null
debian_release=$(source /etc/os-release 2>/dev/null && [[ ${ID:-} == debian ]] && echo "${VERSION_CODENAME:-}") || true

apt_packages=(
  # To build
  cmake ninja-build ccache g++ clang-22 lld-22 llvm-22-dev liblld-22-dev libcli11-dev libzstd-dev
  zlib1g-dev liblz4-dev libmlir-22-dev libclang-22-dev libedit2
  # To compile HIP
  clang-tools-22 libamdhip64-dev
  # To test
  libgtest-dev libamd-comgr-dev llvm-22-tools libclang-rt-22-dev python3 make hipcc librocrand-dev
  librocprim-dev mlir-22-tools spirv-tools libvulkan-dev mesa-vulkan-drivers python3-msgpack
  python3-numpy python3-pytest python3-venv git groff-base fish parallel procps valgrind rocminfo
  libhsa-runtime-dev chromium
  # To make packages
  dpkg-dev file zstd
  # To measure
  hyperfine heaptrack pocl-opencl-icd ocl-icd-opencl-dev libopenblas-serial-dev
)
[[ $debian_release != bookworm ]] || apt_packages+=(rocm-device-libs llvm-15 lld-15 clang-tools-15)
if ${with_linters:-false}; then
  apt_packages+=(clang-format-22 clang-tidy-22 shellcheck mypy)
  command -v npm >/dev/null || apt_packages+=(npm)
fi

missing_packages() {
  for package in "${apt_packages[@]}"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || echo "$package"
  done
}

# sudo may ask for a password, which shows whether the user has the right to it.
can_use_apt() {
  [[ $debian_release == @(bookworm|trixie) ]] || return
  ((EUID == 0)) || [[ -z $(missing_packages) ]] || { command -v sudo >/dev/null && sudo true; }
}

# Debian 12 has LLVM 22 only among its security updates, which a minimal system does not list.
sources_with_security_updates() {
  local mirror
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Codename: $debian_release" | sed -n 1p)
  cat /etc/apt/sources.list 2>/dev/null || true
  echo "deb ${mirror%/}-security $debian_release-security main"
}

install_from_apt() {
  local missing as_root=() apt=(apt-get -qq)
  mapfile -t missing < <(missing_packages)
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" "${apt[@]}" update || return
  if ! apt-cache show clang-22 &>/dev/null; then
    echo "Taking LLVM 22 from $debian_release-security, which apt's sources lack. They stay as they are."
    mkdir -p .tools && sources_with_security_updates >.tools/sources.list
    apt+=(-o "Dir::Etc::SourceList=$PWD/.tools/sources.list")
    "${as_root[@]}" "${apt[@]}" update || return
  fi
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}
