wavekiln_module(observe
  SOURCES access_check.cpp allocations.cpp barrier_check.cpp budget.cpp call_site.cpp copy_kernels.cpp definedness.cpp
          findings.cpp footprint.cpp group.cpp harms.cpp lds_races.cpp ledger.cpp
          named_barrier_order.cpp narrow_atomics.cpp observer.cpp options.cpp
          pending_loads.cpp probes.cpp propagation.cpp recorder.cpp recording.cpp report.cpp site.cpp
          statistics.cpp trace.cpp
          profiler.cpp sample_recorder.cpp
          capture/capture.cpp capture/capturer.cpp
          cause/data_flow.cpp cause/first_parting.cpp cause/flow_recorder.cpp cause/matching.cpp
          debug/breakpoints.cpp debug/channel.cpp debug/debug_info.cpp debug/expression.cpp
          debug/location.cpp debug/navigator.cpp debug/operators.cpp debug/scope.cpp debug/session.cpp
          debug/type.cpp debug/value.cpp debug/views.cpp
          number_type.cpp races/history.cpp races/host_guard.cpp races/line_locks.cpp
          races/memory_model.cpp
          races/memory_races.cpp races/race_check.cpp races/race_probes.cpp races/stream_order.cpp
          replay/journal.cpp replay/timeline.cpp
  EXPOSES emu_dispatch emu_lower profile
  USES diagnose emu_matrix
  LLVM DebugInfoDWARF Object Support
  LINKS ${CMAKE_DL_LIBS})
# The macros of its <link.h> have the names of LLVM's constants.
set_source_files_properties(call_site.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
