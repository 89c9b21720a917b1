#include "api/hip/api_call.h"

#include <cstdio>

#include "api/hip/release.h"
#include "runtime/backends/emu/emu_backend.h"
#include "runtime/hip_abi/status.h"
#include "support/text.h"

namespace wavekiln::hip {

namespace {

// A program may pass over the status, but a run that lacks its work has not been checked.
void note_lost_work(std::string_view function, const Reply& reply) {
  const bool is_launch = function.find("Launch") != std::string_view::npos;
  if (!is_launch && !(reply.explanation && reply.explanation->rule == "unsupported-call")) return;
  note_refused_call(reply.explanation.value_or(
                        Diagnostic{.message = cat(function, " returns ", name_of(reply.code)),
                                   .fix = "check its arguments"}),
                    /*is_printed=*/reply.explanation.has_value());
}

}  // namespace

Reply::Reply(const Diagnostic& problem) : code(error_for(problem)), explanation(problem) {
  if (release() < 6) return;
  if (problem.rule == "block-too-large") code = hipErrorInvalidValue;
  if (problem.rule == "empty-launch") code = hipErrorInvalidConfiguration;
}

Error& last_error() {
  thread_local Error error = hipSuccess;
  return error;
}

void print_explanation(const char* function, Error code, const Diagnostic& explanation) {
  std::fprintf(stderr, "wavekiln: %s returns %d (%s)\n%s\n", function, code, name_of(code),
               explanation.to_string().c_str());
}

Error finish_call(const char* function, const Reply& reply) {
  if (reply.explanation) {
    print_explanation(function, reply.code, *reply.explanation);
    const std::string& rule = reply.explanation->rule;
    if (rule == "bad-address" || rule == "out-of-range") note_refused_access(*reply.explanation);
  }
  if (reply.code != hipSuccess) note_lost_work(function, reply);
  // As in ROCm 5 and 6, a call that succeeds overwrites it too.
  return last_error() = reply.code;
}

Diagnostic not_implemented(std::string_view what) {
  return {Status::not_supported, "unsupported-call",
          cat("wavekiln's HIP library does not implement ", what),
          "avoid it, or run the program on a card"};
}

}  // namespace wavekiln::hip
