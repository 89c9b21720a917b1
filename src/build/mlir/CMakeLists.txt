# It links neither MLIR nor LLVM: the worker takes those statically, and the plugin from mlir-opt.
wavekiln_module(lowering
  SOURCES binaries.cpp device_rewrites.cpp diagnostics.cpp host_rewrites.cpp pipelines.cpp
  USES compile
  LINKS wavekiln_llvm_headers)

add_subdirectory(worker)

if(NOT WAVEKILN_MLIR_SHARED)
  return()
endif()
add_library(wavekiln_mlir_plugin MODULE plugin.cpp)
add_dependencies(wavekiln_mlir_plugin wavekiln-worker)
# Named as files, the modules do not bring LLVM's static libraries along.
foreach(module lowering compile container target support)
  add_dependencies(wavekiln_mlir_plugin wavekiln_${module})
  target_include_directories(wavekiln_mlir_plugin PRIVATE "${PROJECT_BINARY_DIR}/modules/${module}")
  target_link_libraries(wavekiln_mlir_plugin PRIVATE "$<TARGET_FILE:wavekiln_${module}>")
endforeach()
target_include_directories(wavekiln_mlir_plugin PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(wavekiln_mlir_plugin PRIVATE
  wavekiln_version wavekiln_llvm_headers "${WAVEKILN_MLIR_SHARED}" LLVM ZLIB::ZLIB ${WAVEKILN_ZSTD})
# The workers outlive a dlclose.
target_link_options(wavekiln_mlir_plugin PRIVATE LINKER:-z,defs LINKER:-z,nodelete)
set_target_properties(wavekiln_mlir_plugin PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS wavekiln_mlir_plugin DESTINATION lib)
