#include "api/auditor/bare.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace wavekiln::bare {
namespace {

char** variables = nullptr;

// glibc gives these to every constructor.
[[gnu::constructor]] void start(int /*count*/, char** /*words*/, char** environment) {
  variables = environment;
}

}  // namespace

long system_call(long number, std::array<std::uintptr_t, 6> arguments) {
  asm volatile("mov %4, %%r10; mov %5, %%r8; mov %6, %%r9; syscall"
               : "+a"(number)
               : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(arguments[3]),
                 "r"(arguments[4]), "r"(arguments[5])
               : "rcx", "r8", "r9", "r10", "r11", "memory");
  return number;
}

std::string_view environment(std::string_view name) {
  for (char** entry = variables; entry != nullptr && *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with(name) && (*entry)[name.size()] == '=')
      return *entry + name.size() + 1;
  }
  return "";
}

void say(std::initializer_list<std::string_view> parts) {
  Text line;
  line = parts;
  const std::size_t size = std::string_view(line.data()).size();
  line.data()[size] = '\n';
  call(SYS_write, STDERR_FILENO, line.data(), size + 1);
}

Text& Text::operator=(std::initializer_list<std::string_view> parts) {
  std::size_t size = 0;
  for (const std::string_view part : parts) {
    for (const char c : part) {
      if (size + 1 < characters_.size()) characters_[size++] = c;
    }
  }
  characters_[size] = '\0';
  return *this;
}

void name_descriptor(long number, Text& path) {
  std::array<char, 20> digits{};
  char* first = digits.end();
  for (; first == digits.end() || number != 0; number /= 10)
    *--first = static_cast<char>('0' + number % 10);
  path = {"/proc/self/fd/", {first, digits.end()}};
}

}  // namespace wavekiln::bare

// The compiler, and string_view, count on these.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

std::size_t strlen(const char* text) {
  std::size_t size = 0;
  while (text[size] != '\0') ++size;
  return size;
}

int memcmp(const void* first, const void* second, std::size_t size) {
  const auto* left = static_cast<const unsigned char*>(first);
  const auto* right = static_cast<const unsigned char*>(second);
  const auto [at, other] = std::mismatch(left, left + size, right);
  return at == left + size ? 0 : *at - *other;
}

void* memset(void* to, int value, std::size_t size) {
  for (std::size_t at = 0; at < size; ++at) static_cast<char*>(to)[at] = static_cast<char>(value);
  return to;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
