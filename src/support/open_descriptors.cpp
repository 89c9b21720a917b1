#include "support/open_descriptors.h"

#include <filesystem>

#include "support/text.h"

namespace wavekiln {

std::vector<int> open_descriptors(int first) {
  std::vector<int> numbers;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const int number = parse_number<int>(entry.path().filename().string()).value_or(-1);
    if (number >= first) numbers.push_back(number);
  }
  return numbers;
}

}  // namespace wavekiln
