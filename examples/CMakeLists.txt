add_executable(example-library library.cpp)
target_link_libraries(example-library PRIVATE wavekiln::wavekiln)

# ROCm 5 would refuse the code objects that LLVM 22's tools make by default.
if(WAVEKILN_BUNDLED_ROCM)
  add_executable(example-hip-host hip_host.cpp)
  target_include_directories(example-hip-host SYSTEM PRIVATE "${WAVEKILN_BUNDLED_ROCM}/include")
  target_compile_definitions(example-hip-host PRIVATE __HIP_PLATFORM_AMD__)
  target_link_options(example-hip-host PRIVATE $<TARGET_FILE:wavekiln_amdhip64_6>)
  add_dependencies(example-hip-host wavekiln_amdhip64_6)
endif()

add_executable(example-c-api c_api.c)
target_link_libraries(example-c-api PRIVATE wavekiln::wavekiln)
