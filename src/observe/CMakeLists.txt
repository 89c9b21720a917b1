wavekiln_module(observe
  SOURCES access_check.cpp allocations.cpp barrier_check.cpp budget.cpp call_site.cpp copy_kernels.cpp definedness.cpp
          findings.cpp footprint.cpp group.cpp harms.cpp lds_races.cpp ledger.cpp observer.cpp options.cpp
          pending_loads.cpp probes.cpp propagation.cpp recorder.cpp recording.cpp report.cpp site.cpp
          statistics.cpp trace.cpp
  EXPOSES emu_dispatch emu_lower
  USES diagnose
  LLVM Support
  LINKS ${CMAKE_DL_LIBS})
