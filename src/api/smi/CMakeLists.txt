add_library(wavekiln_smi SHARED monitor.cpp unsupported.cpp)
target_link_libraries(wavekiln_smi PRIVATE wavekiln_backend_emu)
wavekiln_stand_in(wavekiln_smi driver/libsmi.so "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
