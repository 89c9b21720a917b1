wavekiln_module(cli
  SOURCES array.cpp build.cpp cc.cpp check.cpp check_nvidia.cpp
          compile_flags.cpp devices.cpp diff.cpp disasm.cpp extract.cpp
          files.cpp findings.cpp inspect.cpp inspection_json.cpp inspection_text.cpp kernel_argument.cpp
          launch.cpp npy.cpp nvidia_file.cpp parser.cpp patch.cpp replace.cpp run.cpp run_mlir.cpp
          compare.cpp observe_flags.cpp run_comparison.cpp statistics_text.cpp supervise.cpp
  EXPOSES support
  USES backends checkers compile container doctor nvidia patch shim_swap
  LLVM Support
  LINKS CLI11::CLI11)
# Parsing a command line takes no time, and optimising CLI11 takes a lot.
set_source_files_properties(parser.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(wavekiln-cli main.cpp)
target_link_libraries(wavekiln-cli PRIVATE wavekiln_cli wavekiln_version)
set_target_properties(wavekiln-cli PROPERTIES OUTPUT_NAME wavekiln)
wavekiln_start_fast(wavekiln-cli)
add_dependencies(wavekiln-cli wavekiln-cc wavekiln-mlir-worker wavekiln-worker wavekiln_mlir_plugin
  wavekiln_redirect wavekiln_swap)
