# The host must round exactly where the semantic functions say. A loop that cannot be vectorised on
# some host is only slower there.
add_compile_options(-ffp-contract=off -fno-math-errno -Wno-pass-failed)
wavekiln_precompile_standard_headers(emulator)

# Each may use only those before it.
foreach(module
    semantics memory texture loader ir interpreter lower matrix ops passes jit codegen translate
    dispatch)
  add_subdirectory(${module})
endforeach()
