#include "observe/trace.h"

#include <fcntl.h>
#include <llvm/ADT/StringRef.h>
#include <unistd.h>

#include "formats/object/names.h"
#include "observe/group.h"
#include "support/file.h"
#include "support/text.h"

namespace wavekiln::observe {
namespace {

// One value if the lanes agree, else all of them, with a dash for those that were not written.
std::string values_of(LaneMask lanes, auto text_of) {
  std::vector<std::string> texts;
  bool agree = true;
  for (unsigned lane = 0; lane < row_lanes && lanes >> lane != 0; ++lane) {
    texts.push_back(has_lane(lanes, lane) ? text_of(lane) : "-");
    agree &= !has_lane(lanes, lane) || texts.back() == texts[first_lane(lanes)];
  }
  return agree ? texts.back() : cat('[', join(texts, " "), ']');
}

// "0x1000+4*lane" if the addresses rise evenly.
std::string addresses_of(LaneMask lanes, auto address_in) {
  const unsigned first = first_lane(lanes);
  const unsigned second = first_lane(lanes & (lanes - 1));
  const u64 stride =
      second > first ? (address_in(second) - address_in(first)) / (second - first) : 0;
  const u64 base = address_in(first) - stride * first;
  bool is_even = stride != 0 && stride <= UINT32_MAX && base <= address_in(first);
  for_each_lane_in(lanes,
                   [&](unsigned lane) { is_even &= address_in(lane) == base + stride * lane; });
  if (is_even) return cat(hex(base), '+', stride, "*lane");
  return values_of(lanes, [&](unsigned lane) { return hex(address_in(lane)); });
}

u64 lane_of(const Lanes* rows, unsigned lane, unsigned size) {
  return size == 8 ? u64{rows[1][lane]} << 32 | rows[0][lane] : rows[0][lane];
}

}  // namespace

std::optional<CodeRange> CodeRange::parse(std::string_view text) {
  CodeRange range;
  const std::size_t colon = text.rfind(':');
  if (colon != std::string_view::npos) range.file = text.substr(0, colon);
  const llvm::StringRef numbers = text.substr(colon + 1);
  const auto [first, last] = numbers.split('-');
  if (first.getAsInteger(0, range.first)) return std::nullopt;
  if (!numbers.contains('-')) range.last = range.first;
  if (!last.empty() && last.getAsInteger(0, range.last)) return std::nullopt;
  return range.first <= range.last ? std::optional(range) : std::nullopt;
}

bool CodeRange::holds(u64 offset, const SourceLocation& location) const {
  if (!file) return offset >= first && offset <= last;
  return location.line >= first && location.line <= last &&
         (file->empty() || location.file == *file || location.file.ends_with('/' + *file));
}

LaneMask Trace::shown(LaneMask lanes) const {
  return options_.trace_lane ? lanes & LaneMask{1} << *options_.trace_lane : lanes;
}

// A dword of narrower numbers is shown as "(low,high)".
std::string Trace::spell(u64 bits, unsigned size) const {
  if (type_ == nullptr || type_->size > size) return hex(bits);
  std::vector<std::string> parts;
  for (unsigned byte = 0; byte < size; byte += type_->size)
    parts.push_back(type_->to_string(bits >> 8 * byte));
  return parts.size() == 1 ? parts[0] : cat('(', join(parts, ","), ')');
}

std::string Trace::results_of(const Wave& wave, const Site& site, LaneMask lanes) const {
  lanes = shown(site.flow == Flow::writes_lane ? wave.lanes() : lanes);
  std::string text;
  for (const Registers& result : site.effects.writes) {
    if (!result.is_vector() && result.count == 2) {
      text += cat(' ', isa::register_name(result.first, 2), '=', hex(wave.get<u64>(result.first)));
      continue;
    }
    const bool is_wide =
        type_ != nullptr && type_->size == 8 && result.is_vector() && result.count % 2 == 0;
    for (unsigned number = result.first; number < result.end(); number += is_wide ? 2 : 1) {
      if (!result.is_vector()) {
        text += cat(' ', isa::register_name(number), '=', hex(wave.get<u32>(number)));
      } else if (lanes != 0) {
        const Lanes* rows = &wave.rows[row_of(number)];
        const unsigned size = is_wide ? 8 : 4;
        text += cat(' ', site.name_of(number), is_wide ? ':' + site.name_of(number + 1) : "", '=',
                    values_of(lanes, [&](unsigned lane) {
                      return spell(lane_of(rows, lane, size), size);
                    }));
      }
    }
  }
  return text;
}

std::string Trace::describe_store(const Wave& wave, const Site& site, const Footprint& footprint,
                                  Row moved) const {
  LaneMask lanes = 0;
  for_each_lane_in(shown(footprint.lanes), [&](unsigned lane) {
    if (footprint.piece(lane, 0).is_in_range) lanes |= LaneMask{1} << lane;
  });
  if (lanes == 0 || !site.is_per_lane()) return "";
  const WaveMemory& memory = wave.memory;
  const u64 any = footprint.piece(first_lane(lanes), 0).address;
  const bool is_lds = memory.lds.holds(any, 1);
  const bool is_scratch = memory.scratch.holds(any, 1);
  std::string text = cat(is_lds       ? " lds="
                         : is_scratch ? " scratch="
                                      : " address=",
                         addresses_of(lanes, [&](unsigned lane) {
                           const u64 address = footprint.piece(lane, 0).address;
                           if (!is_scratch) return address - (is_lds ? memory.lds.base : 0);
                           const u64 offset = address - memory.scratch.base;
                           return offset / 4 / wave.lane_count() * 4 + offset % 4;
                         }));

  const bool is_wide = type_ != nullptr && type_->size == 8 && footprint.bytes % 8 == 0;
  const unsigned size = is_wide ? 8 : std::min(footprint.bytes, 4U);
  for (unsigned byte = 0; byte < footprint.bytes; byte += size) {
    text += cat(" data", footprint.bytes > size ? cat(byte / size) : "", '=',
                values_of(lanes, [&](unsigned lane) {
                  const u64 bits = lane_of(&wave.rows[moved + byte / 4], lane, size);
                  return spell(size < 4 ? bit_field(bits, 0, 8 * size) : bits, size);
                }));
  }
  return text;
}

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
         shown(launch.shape_of(group).lanes_of(wave)) != 0 &&
         (options_.trace_group.empty() || options_.trace_group == emu::to_string(group)) &&
         wants(launch.kernel().metadata.name);
}

void Trace::begin_launch(const Launch& launch, u64 number) {
  if (wants(launch.kernel().metadata.name))
    put(cat("launch ", number, ": ", launch.describe(), '\n'));
}

void Trace::write(const Wave& wave, const Site& site, bool has_run) {
  ObservedWave& observed = *wave.observed;
  const Group& group = *observed.group;
  const LaneMask lanes = observed.lanes_before;
  const std::string stored = std::exchange(observed.stored, {});
  if (options_.trace_lane && site.is_per_lane() && shown(lanes) == 0) return;
  if (!options_.trace_range.empty()) {
    const Symbol* function = group.launch.kernel().image.object().function_at(site.address);
    if (!range_.holds(site.address - (function != nullptr ? function->address : 0), site.location))
      return;
  }
  group.observer.ledger.has_traced = 1;
  std::string state = site.is_per_lane() && lanes != wave.lanes() ? " lanes=" + hex(lanes) : "";
  if (has_run) state += stored + results_of(wave, site, lanes);
  put(cat(emu::to_string(group.id), " w", wave.number, ' ', site.text, state.empty() ? "" : "  ;",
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
