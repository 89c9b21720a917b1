include("${CMAKE_CURRENT_LIST_DIR}/wavekiln-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/WavekilnKernels.cmake")
