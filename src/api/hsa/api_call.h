// The frame around every HSA function. Like HIP's, HSA's interface is written out here, so that the
// project builds with no ROCm. Its handles are structs of one word, and so are passed as pointers
// are.
#pragma once

#include <optional>

#include "emu/semantics/types.h"
#include "support/bytes.h"
#include "wavekiln/result.h"

#define HSA_API extern "C" __attribute__((visibility("default")))

namespace wavekiln::hsa {

using emu::i64;
using emu::u16;
using emu::u32;
using emu::u64;
using emu::u8;

// hsa_status_t.
enum class Code : u32 {  // NOLINT(performance-enum-size)
  success = 0,
  stop_iterating = 1,
  invalid_pool = 40,
  illegal_instruction = 42,
  memory_fault = 43,
  error = 0x1000,
  invalid_argument,
  invalid_queue_creation,
  invalid_allocation,
  invalid_agent,
  invalid_region,
  invalid_signal,
  invalid_queue,
  out_of_resources,
  invalid_packet,
  not_initialised = 0x100b,
  incompatible_arguments = 0x100d,
  invalid_isa = 0x100f,
  invalid_code_object,
  invalid_executable,
  frozen_executable,
  invalid_symbol_name,
  exception = 0x1016,
  invalid_isa_name,
  invalid_symbol = 0x1019,
  invalid_file = 0x1020,
  invalid_reader,
  unsupported_format = 0x3000,
  unsupported_size,
  unsupported_pitch,
  unsupported_sampler,
};

// "HSA_STATUS_ERROR_INVALID_AGENT". Null if there is no such code.
const char* name_of(Code code);

// How a call ended. A diagnostic is printed, and a bare code is returned quietly.
struct Reply {
  Reply(Code bare) : code(bare) {}
  Reply(const Diagnostic& problem);
  Reply(const Result<>& result) : Reply(result ? Reply(Code::success) : Reply(result.error())) {}

  Code code;
  std::optional<Diagnostic> explanation;
};

Code finish_call(const char* function, const Reply& reply);

Diagnostic not_implemented(std::string_view what);
Diagnostic unknown_attribute(std::string_view of, u32 number);

// For the many calls that only hand back a value. HSA's attributes have types that only its manual
// gives, so the type is spelled out at each.
template <class T>
Code give(auto* out, std::type_identity_t<T> value) {
  if (out == nullptr) return Code::invalid_argument;
  store(static_cast<void*>(out), value);
  return Code::success;
}

// Cut or padded to that size.
Code give_text(void* out, std::size_t size, std::string_view text);

// Stops at the first that does not give success.
Code for_each(auto&& items, auto visit) {
  for (auto&& item : items) {
    if (const Code code = visit(item); code != Code::success) return code;
  }
  return Code::success;
}

}  // namespace wavekiln::hsa
