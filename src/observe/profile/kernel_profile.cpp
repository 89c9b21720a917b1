#include "observe/profile/kernel_profile.h"

#include <llvm/Support/JSON.h>

#include <cmath>
#include <filesystem>
#include <map>
#include <set>

#include "observe/profile/advice.h"
#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::profile {
namespace {

namespace json = llvm::json;

constexpr std::string_view suffix = ".profile";
// A unit that is busy for this part of the time holds the kernel back.
constexpr double saturated = 0.7;

// The saved form is the fields in this order. Only this very build reads it.
void each_field(auto& kernel, auto& visit) {
  using Totals = std::conditional_t<std::is_const_v<std::remove_reference_t<decltype(kernel)>>,
                                    const timing::Totals, timing::Totals>;
  visit(static_cast<Totals&>(kernel), kernel.kernel, kernel.is_card_assumed, kernel.launches,
        kernel.waves, kernel.groups, kernel.waves_per_simd, kernel.occupancy_limit,
        kernel.timeline.end);
  visit.each(kernel.instructions,
             [&](auto& it) { visit(it.text, it.file, it.line, it.kind, it.usage); });
  visit.each(kernel.timeline.waves, [&](auto& wave) {
    visit(wave.simd, wave.group, wave.start, wave.end);
    visit.each(wave.pauses, [&](auto& pause) { visit(pause); });
  });
}

struct Writer {
  Bytes bytes;

  void operator()(const auto&... values) { (put(values), ...); }
  void put(const auto& value) { append_value(bytes, value); }
  void put(const std::string& text) {
    put(text.size());
    append(bytes, as_bytes(text));
  }
  void each(const auto& items, auto visit) {
    put(items.size());
    for (const auto& item : items) visit(item);
  }
};

struct Reader {
  std::string_view rest;
  bool is_damaged = false;

  void operator()(auto&... values) { (get(values), ...); }
  template <class T>
  void get(T& value) {
    is_damaged |= rest.size() < sizeof value;
    if (is_damaged) return;
    value = load<T>(rest.data());
    rest.remove_prefix(sizeof value);
  }
  std::size_t count() {
    std::size_t count = 0;
    get(count);
    is_damaged |= count > rest.size();
    return is_damaged ? 0 : count;
  }
  void get(std::string& text) {
    const std::size_t size = count();
    text = rest.substr(0, size);
    rest.remove_prefix(size);
  }
  void each(auto& items, auto visit) {
    items.resize(count());
    for (auto& item : items) visit(item);
  }
};

std::int64_t whole(double number) { return std::llround(number); }
double to_thousandths(double number) { return std::round(number * 1000) / 1000; }

json::Object stalls_as_json(const timing::Stalls& stalls) {
  json::Object causes;
  for (std::size_t cause = 0; cause < stalls.values.size(); ++cause) {
    if (stalls.values[cause] > 0)
      causes[std::string(stalls.names[cause])] = whole(stalls.values[cause]);
  }
  return json::Object{{"stall_cycles", whole(stalls.total())}, {"stalls", std::move(causes)}};
}

json::Object stalls_at(const std::string& file, unsigned line, const timing::Stalls& stalls) {
  json::Object object = stalls_as_json(stalls);
  if (line == 0) return object;
  object["file"] = as_utf8(file);
  object["line"] = line;
  return object;
}

}  // namespace

Kind kind_of(const isa::OpcodeInfo& info) {
  if (info.category == isa::Category::lds) return Kind::lds;
  if (info.category != isa::Category::memory) return Kind::other;
  return info.space == isa::Space::scratch ? Kind::scratch : Kind::memory;
}

// A function's name may hold anything, but no instruction has a plus sign before a hex number.
std::string_view Instruction::offset() const {
  const std::size_t plus = text.rfind("'+0x");
  const std::size_t start = plus == std::string::npos ? 0 : plus + 1;
  return std::string_view(text).substr(start, text.find(": ", start) - start);
}

std::string_view Instruction::assembly() const {
  const std::string_view place = offset();
  return std::string_view(text).substr(place.data() + place.size() + 2 - text.data());
}

timing::Stalls KernelProfile::stalls() const {
  timing::Stalls all;
  for (const Instruction& instruction : instructions) all.add(instruction.usage.stalls);
  return all;
}

double KernelProfile::wave_cycles() const {
  double executions = 0;
  for (const Instruction& instruction : instructions) executions += instruction.usage.executions;
  return executions * card->pipes.issue + stalls().total();
}

std::vector<SourceLine> KernelProfile::source_lines() const {
  std::map<std::pair<std::string, unsigned>, timing::Stalls> by_place;
  for (const Instruction& it : instructions) {
    if (it.line != 0) by_place[{it.file, it.line}].add(it.usage.stalls);
  }
  std::vector<SourceLine> lines;
  lines.reserve(by_place.size());
  for (const auto& [place, stalls] : by_place) lines.push_back({place.first, place.second, stalls});
  return lines;
}

std::string KernelProfile::limit() const {
  if (launch_cycles > cycles / 2) return "launch";
  const Unit busiest = busy.largest();
  if (busy_part(busiest) >= saturated)
    return std::string(timing::unit_names[static_cast<std::size_t>(busiest)]);
  // Waves at a barrier wait for others, whose own stalls say why those are late.
  timing::Stalls causes = stalls();
  causes[Stall::barrier] /= 2;
  switch (causes.largest()) {
    case Stall::load:
    case Stall::store:
    case Stall::scalar_load: return "memory_latency";
    case Stall::lds: return "lds_latency";
    case Stall::barrier: return "barriers";
    case Stall::vector_unit: return "vector";
    case Stall::matrix_unit: return "matrix";
    case Stall::scalar_unit: return "scalar";
    case Stall::lds_unit: return "lds";
    case Stall::address_unit: return "address";
    default: return "issue";
  }
}

json::Object KernelProfile::to_json() const {
  json::Array listed;
  for (const Instruction& it : instructions) {
    json::Object object = stalls_at(it.file, it.line, it.usage.stalls);
    object["instruction"] = as_utf8(it.text);
    object["executions"] = whole(it.usage.executions);
    if (it.usage.waited_for < instructions.size())
      object["waited_for"] = as_utf8(instructions[it.usage.waited_for].text);
    listed.push_back(std::move(object));
  }
  json::Array lines;
  for (const SourceLine& it : source_lines())
    lines.push_back(stalls_at(it.file, it.line, it.stalls));
  json::Object units;
  for (std::size_t unit = 0; unit < timing::unit_names.size(); ++unit)
    units[std::string(timing::unit_names[unit])] =
        to_thousandths(busy_part(static_cast<Unit>(unit)));

  const auto [points, error, kernels] = card->accuracy;
  json::Object object = stalls_as_json(stalls());
  object["kernel"] = as_utf8(kernel);
  object["launches"] = launches;
  object["waves"] = waves;
  object["prediction"] =
      json::Object{{"card", std::string(card->name)},
                   {"card_is_assumed", is_card_assumed},
                   {"validated", points > 0},
                   {"median_error_percent", points > 0 ? json::Value(error) : nullptr}};
  object["cycles"] = whole(cycles);
  object["microseconds"] = to_thousandths(microseconds);
  object["limit"] = limit();
  object["busy"] = std::move(units);
  object["waves_per_simd"] = waves_per_simd;
  object["occupancy_limit"] = occupancy_limit;
  object["operations"] = whole(operations);
  object["cycles_at_peak"] = whole(cycles_at_peak);
  object["bytes_touched"] = whole(bytes_touched);
  object["bytes_beyond_l2"] = whole(bytes_beyond_l2);
  object["instructions"] = std::move(listed);
  object["source_lines"] = std::move(lines);
  json::Array advice;
  for (const std::string& text : advice_for(*this)) advice.push_back(as_utf8(text));
  object["advice"] = std::move(advice);
  return object;
}

Result<> save_profiles(const std::string& stem, std::span<const KernelProfile> profiles) {
  Writer writer;
  writer.each(profiles, [&](const KernelProfile& kernel) {
    writer(std::string(kernel.card->name));
    each_field(kernel, writer);
  });
  return write_file(cat(stem, suffix), writer.bytes);
}

Result<std::vector<KernelProfile>> read_profiles(const std::string& folder) {
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == suffix) paths.insert(entry.path());
  }
  std::vector<KernelProfile> all;
  for (const std::string& path : paths) {
    const std::string bytes = TRY(read_file(path));
    Reader reader{bytes};
    for (std::size_t left = reader.count(); left > 0 && !reader.is_damaged; --left) {
      std::string card;
      reader(card);
      KernelProfile& kernel = all.emplace_back();
      each_field(kernel, reader);
      if (!reader.is_damaged) kernel.card = TRY(timing::card_timing(card, Processor{}));
    }
    if (reader.is_damaged) {
      return Diagnostic{Status::system_error, "unwatched", "a process's profile is damaged",
                        "set TMPDIR to a folder that has room, and that the program leaves alone"};
    }
  }
  return all;
}

}  // namespace wavekiln::profile
