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
  if (problem.rule == "block-too-large" && release() == 6) code = hipErrorInvalidValue;
  if (problem.rule == "empty-launch") code = hipErrorInvalidValue;
}

LastErrors& last_errors() {
  thread_local LastErrors errors;
  return errors;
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
  // Before ROCm 7, a call that succeeds overwrites it too.
  if (release() < 7 || (reply.code != hipSuccess && reply.code != hipErrorNotReady))
    last_errors().reported = reply.code;
  return last_errors().of_last_call = reply.code;
}

Diagnostic not_implemented(std::string_view what) {
  return {Status::not_supported, "unsupported-call",
          cat("wavekiln's HIP library does not implement ", what),
          "run the program with `--hip vendor`, since AMD's library has it"};
}

Diagnostic bad_argument(std::string rule, std::string message, std::string fix) {
  return {Status::invalid_argument, std::move(rule), std::move(message), std::move(fix)};
}

Diagnostic not_emulated(std::string_view what) {
  Diagnostic refusal = not_implemented(what);
  refusal.fix = "avoid it, or run the program on a card";
  return refusal;
}

}  // namespace wavekiln::hip
