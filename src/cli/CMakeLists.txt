wavekiln_module(cli
  SOURCES argument_order.cpp array.cpp build.cpp cache.cpp capture_folder.cpp cc.cpp check.cpp check_nvidia.cpp code_changes.cpp commands.cpp
          compare.cpp compile_flags.cpp devices.cpp diff.cpp disasm.cpp driver_files.cpp edited_targets.cpp extract.cpp files.cpp
          findings.cpp generate.cpp inspect.cpp inspection_text.cpp kernel_argument.cpp launch.cpp
          npy.cpp observe_flags.cpp observed_run.cpp parser.cpp patch.cpp replace.cpp run.cpp
          run_comparison.cpp run_environment.cpp run_history.cpp run_mlir.cpp statistics_text.cpp
          examination_text.cpp profile_output.cpp sarif.cpp source_flags.cpp supervise.cpp
          debug.cpp debug_adapter.cpp debug_console.cpp debuggee.cpp difference_cause.cpp
          launch_requests.cpp replay.cpp
  EXPOSES support
  USES emu_semantics annotate repair backend_emu backends observe compile container diagnose inspect nvidia patch profile api_swap
  LLVM Support
  LINKS CLI11::CLI11)
# Parsing a command line takes no time, and optimising CLI11 takes a lot.
set_source_files_properties(parser.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

add_executable(wavekiln-cli main.cpp)
target_link_libraries(wavekiln-cli PRIVATE wavekiln_cli wavekiln_version)
add_executable(wavekiln::cli ALIAS wavekiln-cli)
set_target_properties(wavekiln-cli PROPERTIES OUTPUT_NAME wavekiln EXPORT_NAME cli)
wavekiln_start_fast(wavekiln-cli)
add_dependencies(wavekiln-cli wavekiln-cc wavekiln-mlir-worker wavekiln-worker
  wavekiln_redirect wavekiln_swap wavekiln_workarounds)
