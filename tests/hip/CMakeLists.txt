# An ordinary HIP program, compiled against the vendor's headers of a release and linked to a library
# of that release.
function(wavekiln_hip_objects release rocm)
  add_library(hip-${release}-objects OBJECT api_test.cpp rtc_test.cpp)
  target_include_directories(hip-${release}-objects PRIVATE ..)
  target_include_directories(hip-${release}-objects SYSTEM PRIVATE "${rocm}/include")
  target_compile_definitions(hip-${release}-objects PRIVATE __HIP_PLATFORM_AMD__)
  target_compile_options(hip-${release}-objects PRIVATE -O0)
  target_link_libraries(hip-${release}-objects PRIVATE GTest::gtest)
  set(objects $<TARGET_OBJECTS:hip-${release}-objects>)
  foreach(name IN LISTS ARGN)
    set(object ${name}-${release}.o)
    add_custom_command(OUTPUT ${object}
      COMMAND wavekiln-cc "--rocm-path=${rocm}" --offload-arch=gfx906,gfx942 -std=c++17 -O0
              -Xarch_device -O1 --no-check -MD -MF ${object}.d -I "${CMAKE_CURRENT_SOURCE_DIR}/.."
              -c "${CMAKE_CURRENT_SOURCE_DIR}/${name}.hip" -o ${object}
      DEPENDS ${name}.hip wavekiln-cc wavekiln_workarounds
      DEPFILE ${object}.d)
    list(APPEND objects ${object})
  endforeach()
  set(objects ${objects} PARENT_SCOPE)
endfunction()

function(wavekiln_hip_test release library)
  add_executable(hip-${release}-tests ${objects})
  # Given as a library, CMake would turn the drop-in's path into -lamdhip64.
  target_link_options(hip-${release}-tests PRIVATE "${library}")
  target_link_libraries(hip-${release}-tests PRIVATE GTest::gtest_main)
  set_target_properties(hip-${release}-tests PROPERTIES
    LINKER_LANGUAGE CXX RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  add_dependencies(hip-${release}-tests wavekiln-cli)
  wavekiln_test(hip-${release}
    COMMAND wavekiln-cli run --device emu:gfx906 --device emu:gfx942 --
            $<TARGET_FILE:hip-${release}-tests> ${ARGN}
    ENVIRONMENT HIP_RELEASE=${release} HIP_SKIP_ABORT_ON_GPU_ERROR=1)
  set_tests_properties(hip-${release} PROPERTIES FIXTURES_REQUIRED kernels)
endfunction()

wavekiln_test(hip-kernels
  COMMAND wavekiln-cli build "${CMAKE_CURRENT_SOURCE_DIR}/../conformance/kernels.ll" --target gfx906
          -o kernels.hsaco)
set_tests_properties(hip-kernels PROPERTIES FIXTURES_SETUP kernels)

if(WAVEKILN_HIP_LIBRARY AND WAVEKILN_HIP_INCLUDE)
  cmake_path(GET WAVEKILN_HIP_INCLUDE PARENT_PATH rocm_5)
  wavekiln_hip_objects(5 "${rocm_5}" graph_test kernel_test texture_test)
  wavekiln_hip_test(5 "${WAVEKILN_HIP_LIBRARY}")
  # Each source is linted once.
  set_target_properties(hip-5-objects PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
else()
  wavekiln_skipped_test(hip-5 "there is no ROCm 5")
endif()

if(WAVEKILN_BUNDLED_ROCM)
  wavekiln_hip_objects(6 "${WAVEKILN_BUNDLED_ROCM}" current_test graph_test kernel_test
                       texture_test)
  wavekiln_hip_test(6 "${drop_in}")
  # No headers of release 7 can be had from Debian.
  wavekiln_hip_test(7 "$<TARGET_FILE:wavekiln_amdhip64_7>"
                    --gtest_filter=Current.*:Rtc.Compiles*:Textures.*)
  add_dependencies(hip-7-tests hip-6-tests)
else()
  foreach(release 6 7)
    wavekiln_skipped_test(hip-${release} "scripts/setup has not fetched the headers")
  endforeach()
endif()
