# The calling side, which holds no code generator.
wavekiln_module(compile
  SOURCES cache.cpp compile.cpp device_libs_path.cpp message.cpp source.cpp worker_pool.cpp
          worker_process.cpp
  EXPOSES support
  USES container target
  LLVM Support
  LINKS Threads::Threads)

add_subdirectory(worker)
