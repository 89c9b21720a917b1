#pragma once

#include <string>

namespace wavekiln::observe {

// The place in the user's program that called into this library.
class CallSite {
 public:
  static CallSite of_caller();
  // In a signal handler: that instruction, or the call of the C library that it is in. Unknown if
  // it is this library's own.
  static CallSite of_fault(const void* instruction);

  [[nodiscard]] bool is_known() const { return return_address_ != nullptr; }

  // "main.hip:12:3", or "prog+0x1234" if there is no debug information. Empty if it is unknown.
  [[nodiscard]] std::string to_string() const;

 private:
  const void* return_address_ = nullptr;
};

}  // namespace wavekiln::observe
