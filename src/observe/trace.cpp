#include "observe/trace.h"

#include <fcntl.h>
#include <unistd.h>

#include "formats/object/names.h"
#include "observe/group.h"
#include "support/file.h"
#include "support/text.h"

namespace wavekiln::observe {
namespace {

// One value if the lanes agree, else all of them, with a dash for those that were not written.
std::string values_of(const Lanes& row, LaneMask lanes) {
  bool agree = true;
  for_each_lane_in(lanes, [&](unsigned lane) { agree &= row[lane] == row[first_lane(lanes)]; });
  if (agree) return hex(row[first_lane(lanes)]);
  std::string text;
  for (unsigned lane = 0; lane < row_lanes && lanes >> lane != 0; ++lane)
    text += (lane == 0 ? "[" : " ") + (has_lane(lanes, lane) ? hex(row[lane]) : "-");
  return text + ']';
}

std::string results_of(const Wave& wave, const Site& site, LaneMask lanes) {
  if (site.flow == Flow::writes_lane) lanes = wave.lanes();
  std::string text;
  for (const Registers& result : site.effects.writes) {
    if (!result.is_vector() && result.count == 2) {
      text += cat(' ', isa::register_name(result.first, 2), '=', hex(wave.get<u64>(result.first)));
      continue;
    }
    for (unsigned number = result.first; number < result.end(); ++number) {
      if (!result.is_vector()) {
        text += cat(' ', isa::register_name(number), '=', hex(wave.get<u32>(number)));
      } else if (lanes != 0) {
        const Lanes& row = wave.rows[row::first_vgpr + number - reg::first_vgpr];
        text += cat(' ', site.name_of(number), '=', values_of(row, lanes));
      }
    }
  }
  return text;
}

}  // namespace

Trace::Trace(const Options& options) : options_(options) {
  if (!options.traces) return;
  // A stream of its own, since stderr has no buffer.
  const Descriptor file =
      open_for_appending(options.trace_file.empty() ? "/proc/self/fd/2" : options.trace_file);
  file_ = fdopen(fcntl(file.get(), F_DUPFD_CLOEXEC, 0), "w");
}

bool Trace::wants(std::string_view kernel) const {
  const std::string& wanted = options_.trace_kernel;
  return options_.traces &&
         (wanted.empty() || wanted == kernel || is_mangling_of(std::string(kernel), wanted));
}

bool Trace::wants(const Launch& launch, const GroupId& group, unsigned wave) const {
  return options_.trace_wave.value_or(wave) == wave &&
         (options_.trace_group.empty() || options_.trace_group == emu::to_string(group)) &&
         wants(launch.kernel().metadata.name);
}

void Trace::begin_launch(const Launch& launch, u64 number) {
  if (wants(launch.kernel().metadata.name))
    put(cat("launch ", number, ": ", launch.describe(), '\n'));
}

void Trace::write(const Wave& wave, const GroupId& group, const Site& site, LaneMask lanes,
                  bool has_run) {
  std::string state = site.is_per_lane() && lanes != wave.lanes() ? " lanes=" + hex(lanes) : "";
  if (has_run) state += results_of(wave, site, lanes);
  put(cat(emu::to_string(group), " w", wave.number, ' ', site.text, state.empty() ? "" : "  ;",
          state, '\n'));
}

void Trace::put(std::string_view text) {
  if (file_ == nullptr) return;
  std::fwrite(text.data(), 1, text.size(), file_);
  // Findings go there too, and belong between whole lines.
  if (options_.trace_file.empty() && options_.checks) std::fflush(file_);
}

Result<> Trace::flush() {
  if (!options_.traces || (file_ != nullptr && std::fflush(file_) == 0 && std::ferror(file_) == 0))
    return {};
  return Diagnostic{
      Status::system_error, "cannot-write", "cannot write the trace: " + errno_text(),
      "free some space, or narrow it with --trace-kernel, --trace-group and --trace-wave"};
}

}  // namespace wavekiln::observe
