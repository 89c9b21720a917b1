// The debugger's listings.
#pragma once

#include "observe/debug/scope.h"

namespace wavekiln::observe {

// "saxpy at kernel.hip:12".
std::string to_string(const Frame& frame);
// With their numbers. Empty if the file cannot be read.
std::string source_lines(const std::string& file, unsigned first, unsigned count);
// The instructions around the frame's, or `count` from it on.
std::string disassembly(const Scope& scope, u32 from, unsigned count);
std::string disassembly_around(const Scope& scope);

// gdb's `x`. `format` is as in "8dw".
Result<std::string> examine(const Value& start, std::string_view format, const Scope& scope);

// The scalar registers, or the vector ones.
std::vector<std::string> register_names(const Scope& scope, bool are_vector);
// A vector register in all its lanes.
Result<std::string> register_text(const std::string& name, char format, const Scope& scope);

// `which` is A, B, C or D of the matrix instruction that the wave has come to last.
Result<std::string> matrix_tile(std::string_view which, const Scope& scope);

}  // namespace wavekiln::observe
