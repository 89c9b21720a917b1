# ruff: noqa: F821
import ctypes.util
import os
import shutil
from pathlib import Path

from strict_shell import StrictShell

from harness import HAS_ROCM_5_2, LLVM, LLVM_15

build = Path(lit_config.params["build"])
root = Path(__file__).parents[2]

config.name = "wavekiln"
config.test_format = StrictShell()
config.suffixes = [".test"]
config.test_exec_root = str(build / "tests" / "lit")
# conda-forge keeps FileCheck and the other tools for tests apart.
tools = [build / "bin", LLVM, LLVM.parent / "libexec/llvm"]
config.environment["PATH"] = os.pathsep.join([*map(str, tools), os.environ["PATH"]])
for name in ["XDG_CACHE_HOME", "HIPCC_LINK_FLAGS_APPEND", "ASAN_OPTIONS", "WAVEKILN_EMU_MICRO_OPS"]:
    config.environment[name] = os.environ[name]

# A program built without the sanitizers needs their runtime before it can load a library built with them.
runtime = os.environ.get("WAVEKILN_SANITIZER_RUNTIME", "")
hip_include, hip_library = os.environ["ROCM_5_INCLUDE"], os.environ["ROCM_5_LIBRARY"]
if not Path("/dev/kfd").exists():
    config.available_features.add("no-card")
if "avx2" in Path("/proc/cpuinfo").read_text().split():
    config.available_features.add("avx2")
if ctypes.util.find_library("amd_comgr"):
    config.available_features.add("comgr")
if HAS_ROCM_5_2:
    config.available_features.add("hipcc")
if runtime:
    config.available_features.add("sanitized")
if Path(hip_include).exists() and Path(hip_library).exists():
    config.available_features.add("rocm-5")
else:
    hip_include, hip_library = build / "share/wavekiln/rocm/include", build / "lib/wavekiln/libamdhip64.so.5"
if (build / "lib/libwavekiln_mlir_plugin.so").exists():
    config.available_features.add("mlir-plugin")
if (build / "bin/run-shader").exists():
    config.available_features.add("vulkan")
for program in ["dpkg-shlibdeps", "gcc", "rocminfo", "valgrind"]:
    if shutil.which(program):
        config.available_features.add(program)
if (build / "share/wavekiln/rocm").exists():
    config.available_features.add("current-headers")
if any(Path("/usr/lib").glob("llvm-1[5-9]/lib/libomptarget-amdgpu*")):
    config.available_features.add("openmp-offload")
if shutil.which("nvcc"):
    config.available_features.add("cuda-toolkit")
# scripts/setup --lint puts it there.
hip_6_library = root / ".tools/rocm-6/lib/libamdhip64.so.6"
if hip_6_library.exists():
    config.available_features.add("rocm-6")

config.substitutions += [
    # Starts a test in a new folder that holds the parts of its file.
    ("%fresh", 'rm -rf "%t" && { ! grep -q "^;--- " "%s" || split-file "%s" "%t"; } && mkdir -p "%t" && cd "%t"'),
    # The checkout's path may have spaces.
    ("FileCheck %s", 'FileCheck "%s"'),
    # `%exits 2 COMMAND` passes if the command's status is 2, and puts its stderr on stdout.
    ("%exits", "sh -c 'want=$1; shift; \"$@\" 2>&1; test $? = $want' exits"),
    ("%saxpy", f'"{root}/examples/saxpy.ll"'),
    ("%examples", f'"{root}/examples"'),
    ("%root", f'"{root}"'),
    # MLIR's programs do not free what they allocate, and its tools were built without the sanitizers.
    ("%leaky", "export ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0:allow_user_poisoning=0"),
    ("%mlir_opt", f'env LD_PRELOAD="{runtime}" mlir-opt --load-pass-plugin="{build}/lib/libwavekiln_mlir_plugin.so"'),
    ("%mlir_runner", f'env LD_PRELOAD="{runtime}" mlir-runner --shared-libs="{build}/lib/libwavekiln_mlir.so"'),
    ("%llvm_15", str(LLVM_15)),
    ("%hip_6_library", f'"{hip_6_library}"'),
    ("%hip_include", f'"{hip_include}"'),
    ("%build", f'"{build}"'),
    (
        "%check_saxpy",
        "--grid 1 --block 4 --arg f32:3 --arg 'f32[4]:iota' --arg 'f32[4]:1' --arg i32:3 --expect '2=f32[4]:1,4,7,1'",
    ),
    ("%hip_library", f'"{hip_library}"'),
    (
        "%hip_cxx",
        f'clang++ -D__HIP_PLATFORM_AMD__ -idirafter "{hip_include}" "{hip_library}"'
        + (f' "{runtime}" -Wl,-rpath,"{Path(runtime).parent}"' if runtime else ""),
    ),
]
