#include <iostream>

#include "conformance/fixture.h"

int main(int argc, char** argv) try {
  testing::InitGoogleTest(&argc, argv);
  const auto device = wavekiln::open_device(wavekiln::device_under_test());
  if (device || device.error().status != wavekiln::Status::no_device) return RUN_ALL_TESTS();
  std::cout << "Skipped: " << device.error().to_string() << '\n';
  return 77;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
