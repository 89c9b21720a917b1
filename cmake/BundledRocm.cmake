# Debian 12 has the headers and device libraries of ROCm 5.2, which current programs do not compile
# with. scripts/setup unpacks later ones. They are laid out here as a ROCm of their own, whose HIP
# library is the emulator's.
set(WAVEKILN_ROCM_PACKAGES "${PROJECT_SOURCE_DIR}/.tools/hip/usr" CACHE PATH
  "The usr/ of Debian's libamdhip64-dev and rocm-device-libs, of ROCm 6, to ship with wavekiln")

set(WAVEKILN_BUNDLED_ROCM "${PROJECT_BINARY_DIR}/share/wavekiln/rocm")
file(GLOB device_libs "${WAVEKILN_ROCM_PACKAGES}/lib/llvm-*/lib/clang/*/amdgcn")
if(NOT device_libs OR NOT EXISTS "${WAVEKILN_ROCM_PACKAGES}/include/hip/hip_version.h")
  file(REMOVE_RECURSE "${WAVEKILN_BUNDLED_ROCM}")
  set(WAVEKILN_BUNDLED_ROCM "")
  return()
endif()

file(COPY "${WAVEKILN_ROCM_PACKAGES}/include" ${device_libs} "${WAVEKILN_ROCM_PACKAGES}/share/doc"
  DESTINATION "${WAVEKILN_BUNDLED_ROCM}" PATTERN *.gz EXCLUDE)
file(MAKE_DIRECTORY "${WAVEKILN_BUNDLED_ROCM}/lib")
foreach(name amdhip64 hiprtc)
  file(CREATE_LINK ../../../../lib/wavekiln/libamdhip64.so.6
    "${WAVEKILN_BUNDLED_ROCM}/lib/lib${name}.so" SYMBOLIC)
endforeach()
install(DIRECTORY "${WAVEKILN_BUNDLED_ROCM}" DESTINATION share/wavekiln)
