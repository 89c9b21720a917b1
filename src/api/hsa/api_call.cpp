#include "api/hsa/api_call.h"

#include <cstdio>

#include "runtime/backends/emu/emu_backend.h"
#include "support/text.h"

namespace wavekiln::hsa {
namespace {

Code code_for(const Diagnostic& problem) {
  if (problem.rule == "unknown-agent") return Code::invalid_agent;
  if (problem.rule == "unknown-pool") return Code::invalid_pool;
  if (problem.rule == "unknown-queue") return Code::invalid_queue;
  if (problem.rule == "unknown-executable") return Code::invalid_executable;
  if (problem.rule == "unknown-reader") return Code::invalid_reader;
  if (problem.rule == "image-format") return Code::unsupported_format;
  if (problem.rule == "image-size") return Code::unsupported_size;
  if (problem.rule == "target-mismatch") return Code::incompatible_arguments;
  switch (problem.status) {
    case Status::invalid_argument: return Code::invalid_argument;
    case Status::unreadable_input: return Code::invalid_file;
    case Status::invalid_image:
    case Status::no_code_for_device: return Code::invalid_code_object;
    case Status::no_device:
    case Status::out_of_memory: return Code::out_of_resources;
    case Status::invalid_launch: return Code::invalid_packet;
    case Status::illegal_address: return Code::memory_fault;
    case Status::kernel_fault: return Code::exception;
    default: return Code::error;
  }
}

}  // namespace

const char* name_of(Code code) {
  switch (code) {
    case Code::success: return "HSA_STATUS_SUCCESS";
    case Code::stop_iterating: return "HSA_STATUS_INFO_BREAK";
    case Code::invalid_pool: return "HSA_STATUS_ERROR_INVALID_MEMORY_POOL";
    case Code::illegal_instruction: return "HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION";
    case Code::memory_fault: return "HSA_STATUS_ERROR_MEMORY_FAULT";
    case Code::error: return "HSA_STATUS_ERROR";
    case Code::invalid_argument: return "HSA_STATUS_ERROR_INVALID_ARGUMENT";
    case Code::invalid_queue_creation: return "HSA_STATUS_ERROR_INVALID_QUEUE_CREATION";
    case Code::invalid_allocation: return "HSA_STATUS_ERROR_INVALID_ALLOCATION";
    case Code::invalid_agent: return "HSA_STATUS_ERROR_INVALID_AGENT";
    case Code::invalid_region: return "HSA_STATUS_ERROR_INVALID_REGION";
    case Code::invalid_signal: return "HSA_STATUS_ERROR_INVALID_SIGNAL";
    case Code::invalid_queue: return "HSA_STATUS_ERROR_INVALID_QUEUE";
    case Code::out_of_resources: return "HSA_STATUS_ERROR_OUT_OF_RESOURCES";
    case Code::invalid_packet: return "HSA_STATUS_ERROR_INVALID_PACKET_FORMAT";
    case Code::not_initialised: return "HSA_STATUS_ERROR_NOT_INITIALIZED";
    case Code::incompatible_arguments: return "HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS";
    case Code::invalid_isa: return "HSA_STATUS_ERROR_INVALID_ISA";
    case Code::invalid_code_object: return "HSA_STATUS_ERROR_INVALID_CODE_OBJECT";
    case Code::invalid_executable: return "HSA_STATUS_ERROR_INVALID_EXECUTABLE";
    case Code::frozen_executable: return "HSA_STATUS_ERROR_FROZEN_EXECUTABLE";
    case Code::invalid_symbol_name: return "HSA_STATUS_ERROR_INVALID_SYMBOL_NAME";
    case Code::exception: return "HSA_STATUS_ERROR_EXCEPTION";
    case Code::invalid_isa_name: return "HSA_STATUS_ERROR_INVALID_ISA_NAME";
    case Code::invalid_symbol: return "HSA_STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL";
    case Code::invalid_file: return "HSA_STATUS_ERROR_INVALID_FILE";
    case Code::invalid_reader: return "HSA_STATUS_ERROR_INVALID_CODE_OBJECT_READER";
    case Code::unsupported_format: return "HSA_EXT_STATUS_ERROR_IMAGE_FORMAT_UNSUPPORTED";
    case Code::unsupported_size: return "HSA_EXT_STATUS_ERROR_IMAGE_SIZE_UNSUPPORTED";
    case Code::unsupported_pitch: return "HSA_EXT_STATUS_ERROR_IMAGE_PITCH_UNSUPPORTED";
    case Code::unsupported_sampler: return "HSA_EXT_STATUS_ERROR_SAMPLER_DESCRIPTOR_UNSUPPORTED";
  }
  return nullptr;
}

Reply::Reply(const Diagnostic& problem) : code(code_for(problem)), explanation(problem) {}

Code finish_call(const char* function, const Reply& reply) {
  if (!reply.explanation) return reply.code;
  std::fprintf(stderr, "wavekiln: %s returns %s\n%s\n", function, name_of(reply.code),
               reply.explanation->to_string().c_str());
  if (reply.explanation->rule == "unsupported-call")
    note_refused_call(*reply.explanation, /*is_printed=*/true);
  return reply.code;
}

Diagnostic not_implemented(std::string_view what) {
  return {Status::not_supported, "unsupported-call",
          cat("wavekiln's HSA library does not implement ", what),
          "avoid it, or run the program on a card"};
}

Diagnostic unknown_attribute(std::string_view of, u32 number) {
  return {Status::invalid_argument, "unknown-attribute",
          cat("the emulator's ", of, " has no attribute ", hex(number)),
          "do without it, or run the program on a card"};
}

Code give_text(void* out, std::size_t size, std::string_view text) {
  if (out == nullptr) return Code::invalid_argument;
  std::memset(out, 0, size);
  text.copy(static_cast<char*>(out), size);
  return Code::success;
}

}  // namespace wavekiln::hsa
