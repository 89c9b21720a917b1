// hiprtc, which has status codes of its own.
#include <algorithm>
#include <cstdio>
#include "api/hip/api_call.h"
#include "api/hip/handle_table.h"
#include "api/hip/rtc.h"
#include "support/file.h"

namespace wavekiln::hip {
namespace {

// NOLINTNEXTLINE(performance-enum-size): hiprtcResult's.
enum RtcResult : int {
  success,
  out_of_memory,
  invalid_input = 3,
  invalid_program,
  invalid_option,
  compilation_failed,
  name_after_compiling = 8,
  name_before_compiling,
  unknown_name,
  internal_error,
  link_failed = 100,
};

constexpr std::array result_names{"HIPRTC_SUCCESS",
                                  "HIPRTC_ERROR_OUT_OF_MEMORY",
                                  "HIPRTC_ERROR_PROGRAM_CREATION_FAILURE",
                                  "HIPRTC_ERROR_INVALID_INPUT",
                                  "HIPRTC_ERROR_INVALID_PROGRAM",
                                  "HIPRTC_ERROR_INVALID_OPTION",
                                  "HIPRTC_ERROR_COMPILATION",
                                  "HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE",
                                  "HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION",
                                  "HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION",
                                  "HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID",
                                  "HIPRTC_ERROR_INTERNAL_ERROR"};

// A link is a program too, with inputs in place of a source.
using Program = struct OpaqueProgram*;

HandleTable<Program, RtcProgram>& programs() {
  static auto& table = *new HandleTable<Program, RtcProgram>("program", "bad-handle");
  return table;
}

RtcResult guarded(auto body) noexcept {
  try {
    return body();
  } catch (const std::bad_alloc&) {
    return out_of_memory;
  } catch (const std::exception&) {
    return internal_error;
  }
}

RtcResult program_call(Program handle, auto body) noexcept {
  return guarded([&] {
    const auto program = programs().find(handle);
    return program ? body(*program.value()) : invalid_program;
  });
}

template <class T>
RtcResult answer(T* out, std::type_identity_t<T> value) {
  offer(out, value);
  return out != nullptr ? success : invalid_input;
}

RtcResult copy_out(char* out, std::string_view bytes) {
  if (out != nullptr) std::ranges::copy(bytes, out);
  return out != nullptr ? success : invalid_input;
}

// A link has no log to read.
RtcResult link_error(const Diagnostic& error, RtcResult result) {
  std::fprintf(stderr, "wavekiln: a hiprtc link fails\n%s\n", error.to_string().c_str());
  return result;
}

}  // namespace

HIP_API const char* hiprtcGetErrorString(int result) {
  if (result == link_failed) return "HIPRTC_ERROR_LINKING";
  return result >= 0 && result < std::ssize(result_names) ? result_names[result]
                                                          : "Invalid HIPRTC error code";
}

// ROCm gives the version of NVIDIA's interface that it follows.
HIP_API RtcResult hiprtcVersion(int* major, int* minor) {
  return answer(major, 9) == success ? answer(minor, 0) : invalid_input;
}

HIP_API RtcResult hiprtcCreateProgram(Program* handle, const char* source, const char* name,
                                      int header_count, const char* const* headers,
                                      const char* const* header_names) {
  return guarded([&] {
    if (handle == nullptr) return invalid_program;
    if (source == nullptr || header_count < 0 ||
        (header_count > 0 && (headers == nullptr || header_names == nullptr)))
      return invalid_input;
    const auto program = std::make_shared<RtcProgram>();
    program->source = {name != nullptr ? name : "program", source};
    for (int index = 0; index < header_count; ++index) {
      if (headers[index] == nullptr || header_names[index] == nullptr) return invalid_input;
      program->headers.push_back({header_names[index], headers[index]});
    }
    return answer(handle, programs().add(program));
  });
}

HIP_API RtcResult hiprtcDestroyProgram(Program* handle) {
  if (handle == nullptr) return invalid_input;
  return guarded(
      [&] { return programs().take(*handle) ? answer(handle, nullptr) : invalid_program; });
}

HIP_API RtcResult hiprtcAddNameExpression(Program handle, const char* expression) {
  return program_call(handle, [&](RtcProgram& program) {
    if (expression == nullptr || *expression == '\0') return invalid_input;
    if (!program.code.empty()) return name_after_compiling;
    program.lowered_names.try_emplace(plain_expression(expression));
    return success;
  });
}

HIP_API RtcResult hiprtcCompileProgram(Program handle, int flag_count, const char* const* flags) {
  return program_call(handle, [&](RtcProgram& program) {
    if (flag_count < 0 || (flag_count > 0 && flags == nullptr)) return invalid_input;
    const Result<CompileOptions> options = rtc_options({flags, static_cast<Size>(flag_count)});
    const Result<> compiled = options ? compile_program(program, options.value()) : options.error();
    if (compiled) return success;
    program.log = compiled.error().to_string() + '\n';
    return compiled.error().status == Status::invalid_argument ? invalid_option
                                                               : compilation_failed;
  });
}

HIP_API RtcResult hiprtcGetLoweredName(Program handle, const char* expression,
                                       const char** symbol) {
  return program_call(handle, [&](const RtcProgram& program) {
    if (expression == nullptr) return invalid_input;
    if (program.code.empty()) return name_before_compiling;
    const auto found = program.lowered_names.find(plain_expression(expression));
    return found != program.lowered_names.end() && !found->second.empty()
               ? answer(symbol, found->second.c_str())
               : unknown_name;
  });
}

// An empty log has no size. Any other counts its terminator, so a buffer of that size holds a C
// string.
HIP_API RtcResult hiprtcGetProgramLogSize(Program handle, Size* size) {
  return program_call(handle, [&](const RtcProgram& program) {
    return answer(size, program.log.empty() ? 0 : program.log.size() + 1);
  });
}

HIP_API RtcResult hiprtcGetProgramLog(Program handle, char* log) {
  return program_call(handle, [&](const RtcProgram& program) {
    return program.log.empty() ? success : copy_out(log, program.log + '\0');
  });
}

HIP_API RtcResult hiprtcGetCodeSize(Program handle, Size* size) {
  return program_call(handle,
                      [&](const RtcProgram& program) { return answer(size, program.code.size()); });
}

HIP_API RtcResult hiprtcGetCode(Program handle, char* code) {
  return program_call(
      handle, [&](const RtcProgram& program) { return copy_out(code, as_text(program.code)); });
}

HIP_API RtcResult hiprtcGetBitcodeSize(Program handle, Size* size) {
  return hiprtcGetCodeSize(handle, size);
}
HIP_API RtcResult hiprtcGetBitcode(Program handle, char* bitcode) {
  return hiprtcGetCode(handle, bitcode);
}

// The options tune NVIDIA's compiler. An input's kind is told from its contents.

HIP_API RtcResult hiprtcLinkCreate(unsigned /*option_count*/, void* /*options*/, void** /*values*/,
                                   Program* handle) {
  return guarded([&] {
    return handle != nullptr ? answer(handle, programs().add(std::make_shared<RtcProgram>()))
                             : invalid_input;
  });
}

HIP_API RtcResult hiprtcLinkDestroy(Program handle) { return hiprtcDestroyProgram(&handle); }

HIP_API RtcResult hiprtcLinkAddData(Program handle, int /*kind*/, const char* image, Size size,
                                    const char* name) {
  return program_call(handle, [&](RtcProgram& link) {
    if (image == nullptr || size == 0) return invalid_input;
    link.inputs.push_back({name != nullptr ? name : "", {image, size}});
    return success;
  });
}

HIP_API RtcResult hiprtcLinkAddFile(Program handle, int kind, const char* path) {
  return guarded([&] {
    if (path == nullptr) return invalid_input;
    const Result<std::string> file = read_file(path);
    return file ? hiprtcLinkAddData(handle, kind, file->data(), file->size(), path)
                : link_error(file.error(), invalid_input);
  });
}

HIP_API RtcResult hiprtcLinkComplete(Program handle, void** code, Size* size) {
  return program_call(handle, [&](RtcProgram& link) {
    const Result<CompileOptions> options = rtc_options({});
    Result<Binary> binary = options ? compile(link.inputs, options.value()) : options.error();
    if (!binary) return link_error(binary.error(), link_failed);
    link.code = std::move(binary->bytes);
    offer(size, link.code.size());
    return answer(code, link.code.data());
  });
}

}  // namespace wavekiln::hip
