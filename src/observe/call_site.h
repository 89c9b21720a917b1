#pragma once

#include <string>

namespace wavekiln::observe {

// The place in the user's program that called into this library.
class CallSite {
 public:
  static CallSite of_caller();

  // "main.hip:12:3", or "prog+0x1234" if there is no debug information. Empty if it is unknown.
  [[nodiscard]] std::string to_string() const;

 private:
  const void* return_address_ = nullptr;
};

}  // namespace wavekiln::observe
