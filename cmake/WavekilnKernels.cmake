# For projects that use wavekiln. docs/guides/ci.md shows them at work.

# wavekiln_add_kernel(<name> SOURCES <file>... [TARGETS <id>...] [OPTIONS <option of build>...])
#
# Builds <name>.hsaco in the current binary folder. The target's property WAVEKILN_FILE is its path.
function(wavekiln_add_kernel name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;TARGETS;OPTIONS")
  if(NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Write wavekiln_add_kernel(${name} SOURCES <file>... TARGETS <id>...).")
  endif()
  set(sources)
  foreach(source IN LISTS arg_SOURCES)
    get_filename_component(source "${source}" ABSOLUTE)
    list(APPEND sources "${source}")
  endforeach()
  list(TRANSFORM arg_TARGETS PREPEND --target=)

  set(file "${CMAKE_CURRENT_BINARY_DIR}/${name}.hsaco")
  add_custom_command(OUTPUT "${file}"
    COMMAND wavekiln::cli build ${sources} ${arg_TARGETS} ${arg_OPTIONS} --depfile "${file}.d" -o "${file}"
    DEPENDS ${sources} wavekiln::cli
    DEPFILE "${file}.d"
    COMMENT "Building the kernel ${name}"
    VERBATIM)
  add_custom_target(${name} ALL DEPENDS "${file}")
  set_target_properties(${name} PROPERTIES WAVEKILN_FILE "${file}")
endfunction()

# wavekiln_embed_kernel(<target> <kernel>)
#
# Lets the target's C or C++ include <kernel>.h, which defines the array <kernel>_code.
function(wavekiln_embed_kernel target kernel)
  get_target_property(file ${kernel} WAVEKILN_FILE)
  string(MAKE_C_IDENTIFIER "${kernel}_code" symbol)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.kernels")
  add_custom_command(OUTPUT "${folder}/${kernel}.h"
    COMMAND "${CMAKE_COMMAND}" "-Dinput=${file}" "-Doutput=${folder}/${kernel}.h" -Dsymbol=${symbol}
            -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/WavekilnEmbed.cmake"
    DEPENDS ${kernel} "${file}"
    VERBATIM)
  target_sources(${target} PRIVATE "${folder}/${kernel}.h")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()

# wavekiln_add_test(NAME <name> [DEVICE <id>] [CHECK] COMMAND <program or target> <argument>...)
#
# Runs a HIP program under `wavekiln run`, by default on the emulator for its own code.
function(wavekiln_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg CHECK "NAME;DEVICE" COMMAND)
  if(NOT arg_NAME OR NOT arg_COMMAND OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Write wavekiln_add_test(NAME <name> [DEVICE <id>] [CHECK] COMMAND <program>...).")
  endif()
  if(NOT arg_DEVICE)
    set(arg_DEVICE emu)
  endif()
  set(options --device ${arg_DEVICE})
  if(arg_CHECK)
    list(APPEND options --check)
  endif()
  list(POP_FRONT arg_COMMAND program)
  if(TARGET "${program}")
    set(program "$<TARGET_FILE:${program}>")
  endif()
  add_test(NAME "${arg_NAME}" COMMAND wavekiln::cli run ${options} -- "${program}" ${arg_COMMAND})
endfunction()
