#include "emu/machine.h"

#include "emu/schedule/dispatch.h"
#include "support/host.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::emu {
namespace {

template <class T>
Result<T> positive_setting(const char* name, T otherwise, T most) {
  const std::string text = environment(name);
  if (text.empty()) return otherwise;
  const auto value = parse_number<T>(text);
  if (value && *value > 0 && *value <= most) return *value;
  return Diagnostic{Status::invalid_argument, "bad-option", cat(name, " is ", quote(text)),
                    cat("set it to a positive number up to ", static_cast<u64>(most))};
}

}  // namespace

Result<Machine::Settings> Machine::Settings::from_environment() {
  const HostSimd simd = TRY(choose_host_simd());
  const unsigned threads = TRY(positive_setting("WAVEKILN_EMU_THREADS", usable_cores(), 1024U));
  const double seconds = TRY(positive_setting("WAVEKILN_EMU_DEADLOCK_SECONDS", 2.0, 1e6));
  const u64 mebibytes =
      TRY(positive_setting("WAVEKILN_EMU_MEMORY_MIB", physical_memory_bytes() >> 20, u64{1} << 20));
  return Settings{simd, threads, std::chrono::duration<double>(seconds), mebibytes << 20};
}

Result<> Machine::run(const Launch& launch) {
  Dispatch dispatch(*this, launch);
  pool_.share(std::min<u64>(launch.group_count(), threads()) - 1, [&] { dispatch.work(); });
  return dispatch.result();
}

}  // namespace wavekiln::emu
