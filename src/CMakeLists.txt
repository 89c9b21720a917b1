add_library(wavekiln_version OBJECT version.cpp)
target_include_directories(wavekiln_version PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(wavekiln_version PRIVATE
  WAVEKILN_VERSION="${PROJECT_VERSION}" WAVEKILN_LLVM_VERSION="${LLVM_PACKAGE_VERSION}")

wavekiln_precompile_standard_headers(usual)
foreach(folder
    support
    formats/target formats/object formats/container formats/nvidia
    isa
    diagnose
    emu
    observe observe/timing)
  add_subdirectory(${folder})
endforeach()

# The tests spend little time in the rest, which with the sanitizers takes twice as long to optimise.
if(WAVEKILN_SANITIZE AND NOT WAVEKILN_FUZZ)
  add_compile_options(-O0)
  wavekiln_precompile_standard_headers(unoptimised)
endif()
foreach(folder
    build/compile build/cc build/mlir
    edit/disasm edit/inspect edit/patch edit/annotate edit/repair
    observe/profile
    runtime/hip_abi runtime/core runtime/backends
    api/auditor api/c api/hip api/hsa api/mlir api/redirect api/smi api/swap
    cli)
  add_subdirectory(${folder})
endforeach()

# The library: everything that include/wavekiln declares.
add_library(wavekiln SHARED $<TARGET_OBJECTS:wavekiln_version>)
add_library(wavekiln::wavekiln ALIAS wavekiln)
target_include_directories(wavekiln PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" $<INSTALL_INTERFACE:include>)
target_compile_features(wavekiln PUBLIC cxx_std_20)
foreach(module support compile runtime backends api_c)
  target_link_libraries(wavekiln PRIVATE wavekiln_${module})
  target_sources(wavekiln PRIVATE $<TARGET_OBJECTS:wavekiln_${module}>)
endforeach()
wavekiln_export_only(wavekiln "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
# Its threads may outlive a dlclose.
target_link_options(wavekiln PRIVATE LINKER:-z,nodelete)
set_target_properties(wavekiln PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR})
add_dependencies(wavekiln wavekiln-jit-worker wavekiln-mlir-worker wavekiln-worker)
