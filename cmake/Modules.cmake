# wavekiln_module(<name> SOURCES ... [EXPOSES ...] [USES ...] [LLVM ...] [LINKS ...])
#
# Makes the current folder the static library wavekiln_<name>. EXPOSES names the modules whose
# headers its own headers include, and USES those that only its sources include. A module's include
# path holds a link to its own folder and nothing else, so including a header of any module that is
# not listed fails to compile.
function(wavekiln_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;EXPOSES;USES;LLVM;LINKS")
  set(target wavekiln_${name})
  set(root "${PROJECT_BINARY_DIR}/modules/${name}")

  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}/src" "${CMAKE_CURRENT_SOURCE_DIR}")
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY "${root}/${parent}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${root}/${folder}" SYMBOLIC)

  list(TRANSFORM arg_EXPOSES PREPEND wavekiln_)
  list(TRANSFORM arg_USES PREPEND wavekiln_)
  list(TRANSFORM arg_LLVM PREPEND LLVM)
  if(arg_LLVM)
    list(APPEND arg_LLVM wavekiln_llvm_headers)
  endif()

  if(NOT arg_SOURCES)
    add_library(${target} INTERFACE)
    target_include_directories(${target} INTERFACE "${root}")
    target_link_libraries(${target} INTERFACE ${arg_EXPOSES})
    return()
  endif()

  add_library(${target} STATIC ${arg_SOURCES})
  target_include_directories(${target} PUBLIC "${root}" "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(${target} PUBLIC ${arg_EXPOSES} PRIVATE ${arg_USES} ${arg_LLVM} ${arg_LINKS})
  target_precompile_headers(${target} REUSE_FROM ${standard_headers})
  if(WAVEKILN_SANITIZE)
    # The least that libFuzzer needs. It costs the tests next to nothing.
    target_compile_options(${target} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
  endif()
endfunction()

# Parsing the standard library is a third of the time of a build. The modules that come after this
# call share one parsed copy, which suits only the compile options that are then in force.
function(wavekiln_precompile_standard_headers name)
  set(target wavekiln_standard_${name})
  add_library(${target} OBJECT "${PROJECT_SOURCE_DIR}/src/build/compile/skip.cpp")
  set(headers algorithm array atomic bit chrono cmath condition_variable cstring deque filesystem
    functional future list map memory mutex numeric optional ranges set shared_mutex span sstream
    string thread unordered_map unordered_set variant vector)
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  target_precompile_headers(${target} PRIVATE ${headers})
  set(standard_headers ${target} PARENT_SCOPE)
endfunction()

# A library for LD_AUDIT. It uses no other, not even the C library: see api/auditor/bare.h.
function(wavekiln_auditor name)
  add_library(wavekiln_${name} MODULE ${ARGN} "${PROJECT_SOURCE_DIR}/src/api/auditor/bare.cpp"
    "${PROJECT_SOURCE_DIR}/src/api/auditor/interpose.cpp")
  target_include_directories(wavekiln_${name} PRIVATE "${PROJECT_SOURCE_DIR}/src")
  # Unoptimised, even a string_view calls into the C++ runtime.
  target_compile_options(wavekiln_${name} PRIVATE
    -O2 -fno-sanitize=all -fno-exceptions -fno-builtin -fno-stack-protector)
  target_link_options(wavekiln_${name} PRIVATE -fno-sanitize=all -nostdlib LINKER:-z,defs)
  set_target_properties(wavekiln_${name} PROPERTIES
    UNITY_BUILD OFF
    OUTPUT_NAME ${name} PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/wavekiln")
endfunction()

# Programs that hold LLVM start several milliseconds sooner with no relocations to apply.
function(wavekiln_start_fast target)
  target_link_options(${target} PRIVATE -no-pie)
  if(NOT WAVEKILN_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endfunction()

# wavekiln_worker_program(<target> <LLVM targets that it uses>...)
#
# lld and MLIR refer to every target that LLVM was built with. Pointing those calls at an empty
# function keeps some twenty code generators out of the program.
function(wavekiln_worker_program program)
  set_target_properties(${program} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec")
  wavekiln_start_fast(${program})
  target_sources(${program} PRIVATE "${PROJECT_SOURCE_DIR}/src/build/compile/skip.cpp")
  foreach(target IN LISTS LLVM_TARGETS_TO_BUILD)
    if(NOT target IN_LIST ARGN)
      foreach(part TargetInfo Target TargetMC AsmPrinter AsmParser)
        target_link_options(${program} PRIVATE
          LINKER:--defsym=LLVMInitialize${target}${part}=wavekiln_skip)
      endforeach()
    endif()
  endforeach()
endfunction()

# wavekiln_stand_in(<target> <file name> <version script>...)
#
# Makes a shared library take the place of one of ROCm's. Its sources can include exports.inc, which
# has a line EXPORT(name) for each function of the scripts.
function(wavekiln_stand_in target file_name)
  set(rows "")
  foreach(script IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${script}")
    file(STRINGS "${script}" lines REGEX "^  [A-Za-z_]")
    string(REGEX MATCHALL "[A-Za-z_][A-Za-z0-9_]*" functions "${lines}")
    list(TRANSFORM functions REPLACE "(.+)" "EXPORT(\\1)\n")
    string(APPEND rows ${functions})
  endforeach()
  file(CONFIGURE OUTPUT ${target}/exports.inc CONTENT "${rows}")
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${target}")
  wavekiln_export_only(${target} ${ARGN})
  cmake_path(GET file_name FILENAME soname)
  # Its threads may outlive a dlclose.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic LINKER:-soname,${soname})
  cmake_path(GET file_name PARENT_PATH folder)
  # Its weak stubs cannot share a file with the real functions.
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${soname} SUFFIX "" NO_SONAME ON
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/wavekiln/${folder}")
endfunction()

# Exports from a shared library only what the version scripts name, which keeps LLVM hidden.
function(wavekiln_export_only target)
  target_link_options(${target} PRIVATE LINKER:-z,defs)
  foreach(script IN LISTS ARGN)
    target_link_options(${target} PRIVATE "LINKER:--version-script=${script}")
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${script}")
  endforeach()
endfunction()
