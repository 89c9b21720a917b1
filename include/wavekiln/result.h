// Failures are values. Every call that can fail returns a Result, which holds either what was asked
// for or a Diagnostic that says what happened, where, and what to do about it.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <variant>

#define WAVEKILN_API __attribute__((visibility("default")))

namespace wavekiln {

// The kind of a failure, for a program to branch on. Diagnostic::rule is the finer name.
enum class Status {
  invalid_argument,
  unreadable_input,
  compile_failed,
  compiler_crashed,
  invalid_image,       // Neither a code object nor a bundle.
  no_code_for_device,  // Device code, but none that this device accepts.
  not_found,
  no_device,
  out_of_memory,
  invalid_launch,   // Past a limit of the device or the kernel.
  illegal_address,  // A running kernel touched memory that is not its own.
  kernel_fault,     // A running kernel trapped, deadlocked or met an illegal instruction.
  not_supported,
  system_error,
};

enum class Severity { error, warning, note };

// A line or column of 0 is unknown.
struct SourceLocation {
  std::string file{};
  unsigned line = 0;
  unsigned column = 0;
};

struct WAVEKILN_API Diagnostic {
  Status status = Status::invalid_argument;
  std::string rule{};  // A stable name such as "not-a-kernel".
  std::string message{};
  std::string fix{};
  std::string detail{};  // Further lines: a source excerpt, or the places that were searched.
  SourceLocation location{};
  Severity severity = Severity::error;

  // The text that the command line prints, without a final newline.
  [[nodiscard]] std::string to_string() const;
};

// Thrown by Result::value() when there is no value, and by nothing else.
class WAVEKILN_API Error : public std::runtime_error {
 public:
  explicit Error(Diagnostic diagnostic);
  [[nodiscard]] const Diagnostic& diagnostic() const { return diagnostic_; }

 private:
  Diagnostic diagnostic_;
};

template <class T = void>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::move(value)) {}
  Result(Diagnostic error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  [[nodiscard]] const Diagnostic& error() const { return std::get<1>(state_); }

  T& value() & { return checked(*this); }
  const T& value() const& { return checked(*this); }
  T value() && { return std::move(checked(*this)); }

  T* operator->() { return &value(); }
  const T* operator->() const { return &value(); }

 private:
  static auto& checked(auto& self) {
    if (!self) throw Error(self.error());
    return std::get<0>(self.state_);
  }

  std::variant<T, Diagnostic> state_;
};

template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  Result(Diagnostic error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  [[nodiscard]] const Diagnostic& error() const { return std::get<1>(state_); }

  void value() const {
    if (!*this) throw Error(error());
  }

 private:
  std::variant<std::monostate, Diagnostic> state_;
};

}  // namespace wavekiln
