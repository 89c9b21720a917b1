// What a library for LD_AUDIT has in place of the C library. The loader would give it a second copy
// of that, and valgrind would then take that copy's malloc for the program's.
#pragma once

#include <sys/syscall.h>

#include <array>
#include <climits>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace wavekiln::bare {

// Gives minus the error's number on failure.
long system_call(long number, std::array<std::uintptr_t, 6> arguments);

template <class... Arguments>
long call(long number, Arguments... arguments) {
  // NOLINTNEXTLINE(google-readability-casting): each is a pointer or a number.
  return system_call(number, {(std::uintptr_t)arguments...});
}

// As the process was started with it. Empty if it was not set, and else followed by a zero.
std::string_view environment(std::string_view name);

// A line on stderr.
void say(std::initializer_list<std::string_view> parts);

// Text that ends in a zero, and is cut short if need be.
class Text {
 public:
  Text& operator=(std::initializer_list<std::string_view> parts);

  [[nodiscard]] char* data() { return characters_.data(); }

 private:
  std::array<char, PATH_MAX> characters_{};
};

// "/proc/self/fd/7".
void name_descriptor(long number, Text& path);

}  // namespace wavekiln::bare
