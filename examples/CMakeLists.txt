add_executable(example-library library.cpp)
target_link_libraries(example-library PRIVATE wavekiln::wavekiln)

add_executable(example-hip-host hip_host.cpp)
target_link_libraries(example-hip-host PRIVATE wavekiln_vendor_hip)

add_executable(example-c-api c_api.c)
target_link_libraries(example-c-api PRIVATE wavekiln::wavekiln)
