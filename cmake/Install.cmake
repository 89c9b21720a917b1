# The parts find each other by their places relative to bin/ and lib/, so those are fixed, and the
# whole tree may be moved.
set(generated "${PROJECT_BINARY_DIR}/generated")
function(wavekiln_install_generated what destination name)
  add_custom_command(OUTPUT "${generated}/${name}"
    COMMAND wavekiln-cli generate ${what} > "${generated}/${name}"
    DEPENDS wavekiln-cli VERBATIM)
  add_custom_target(wavekiln-${what} ALL DEPENDS "${generated}/${name}")
  install(FILES "${generated}/${name}" DESTINATION ${destination})
endfunction()

file(MAKE_DIRECTORY "${generated}")
wavekiln_install_generated(man share/man/man1 wavekiln.1)
wavekiln_install_generated(bash share/bash-completion/completions wavekiln)
wavekiln_install_generated(fish share/fish/vendor_completions.d wavekiln.fish)

install(TARGETS wavekiln wavekiln-cli EXPORT wavekiln RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(TARGETS wavekiln-cc DESTINATION bin)
install(TARGETS wavekiln-worker wavekiln-jit-worker wavekiln-mlir-worker DESTINATION libexec)
install(TARGETS wavekiln_mlir DESTINATION lib)
install(TARGETS wavekiln_amdhip64_5 wavekiln_amdhip64_6 wavekiln_amdhip64_7 wavekiln_redirect wavekiln_swap
  wavekiln_workarounds DESTINATION lib/wavekiln)
install(TARGETS wavekiln_hsa wavekiln_smi DESTINATION lib/wavekiln/driver)
install(FILES src/api/hip/rtc_prelude.h src/build/compile/older_hip.h DESTINATION share/wavekiln)
install(DIRECTORY include/wavekiln DESTINATION include)
install(DIRECTORY python/wavekiln DESTINATION lib/python3/dist-packages PATTERN __pycache__ EXCLUDE)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/wavekiln)
install(DIRECTORY docs examples DESTINATION share/doc/wavekiln USE_SOURCE_PERMISSIONS)
install(FILES NOTICE DESTINATION share/doc/wavekiln RENAME copyright)

include(CMakePackageConfigHelpers)
write_basic_package_version_file("${generated}/wavekiln-config-version.cmake"
  COMPATIBILITY AnyNewerVersion)
install(EXPORT wavekiln NAMESPACE wavekiln:: FILE wavekiln-targets.cmake DESTINATION lib/cmake/wavekiln)
install(FILES cmake/wavekiln-config.cmake cmake/WavekilnKernels.cmake cmake/WavekilnEmbed.cmake
  "${generated}/wavekiln-config-version.cmake" DESTINATION lib/cmake/wavekiln)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TZST)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_PACKAGE_CONTACT "The wavekiln project")
  set(CPACK_PACKAGE_DESCRIPTION
    "It compiles HIP, MLIR, LLVM IR and assembly, edits the code inside finished\nprograms, emulates AMD GPUs, and names the cause when code does not load or run.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # dpkg-shlibdeps can miss this one, which it also reaches by a link that another package owns.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libllvm22)
  # Only HIP sources and the debugger's line editing need these.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-22, clang-tools-22, lld-22, g++, libedit2")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "mlir-22-tools, python3-numpy")
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${generated}/triggers")
  file(CONFIGURE OUTPUT "${generated}/triggers" CONTENT "activate-noawait ldconfig\n")
  include(CPack)
endif()
