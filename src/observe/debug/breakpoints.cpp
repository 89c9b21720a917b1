#include "observe/debug/breakpoints.h"

#include "formats/object/names.h"
#include "observe/debug/operators.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::observe {
namespace {

// They are compared after every instruction.
constexpr u64 most_bytes_watched = 4096;

std::optional<u64> address_in(llvm::StringRef text) {
  u64 number = 0;
  return text.trim().getAsInteger(0, number) ? std::nullopt : std::optional(number);
}

TypePointer type_of_watch(const json::Object& watch) {
  const TypePointer named = basic_type(text_in(watch, "type"));
  const u64 size = number_in(watch, "size");
  const TypePointer element = named ? named : basic_type(size % 4 == 0 ? "i32" : "u8");
  return element->size == size ? element : array_type(element, size / element->size);
}

}  // namespace

StoreFilter::StoreFilter(std::span<const std::byte* const> bytes) {
  for (const std::byte* byte : bytes) addresses_.push_back(address_of(byte));
  std::ranges::sort(addresses_);
}

std::optional<unsigned> StoreFilter::lane_in(const Footprint& footprint) const {
  const auto has_any = [&](u64 first, u64 size) {
    const auto next = std::ranges::lower_bound(addresses_, first);
    return next != addresses_.end() && *next - first < size;
  };
  if (footprint.has_runs()) {
    const Extent extent = footprint.extent();
    if (!has_any(extent.first, extent.end - extent.first)) return std::nullopt;
  }
  std::optional<unsigned> lane;
  footprint.for_each_piece([&](const Piece& piece) {
    if (has_any(piece.address, piece.size) || has_any(piece.rest_address, piece.rest_size))
      lane = piece.lane;
  });
  return lane;
}

bool WatchedBytes::follow(const Timeline& timeline) {
  if (std::exchange(group_starts_, timeline.group_starts()) == timeline.group_starts() &&
      (bytes.empty() || timeline.running().id.group == owner_.group ||
       storage_.space == Storage::Space::memory || timeline.find(owner_) != nullptr)) {
    return false;
  }
  const bool is_shared = storage_.space == Storage::Space::memory;
  if (is_shared && !bytes.empty()) return false;
  const FollowedWave* owner = is_shared ? &timeline.running() : timeline.find(owner_);
  const auto old = std::exchange(bytes, {});
  if (owner != nullptr) {
    if (auto found = storage_.locate(*owner->state, size_)) bytes = std::move(found).value();
  }
  stores = StoreFilter(bytes);
  return bytes != old;
}

Result<json::Object> Breakpoints::describe_watch(const Value& value, const Scope& scope) {
  const Type& type = *value.type;
  if (!value.storage || type.size == 0 || type.size > most_bytes_watched) {
    return debug_error("only 1 to 4096 bytes of a register, LDS or memory can be watched",
                       "name a variable, an element or a register");
  }
  TRY(value.read(scope.state()));
  const NumberType* number = type.kind == Type::Kind::array ? type.element->number : type.number;
  return json::Object{{"space", static_cast<int>(value.storage->space)},
                      {"address", static_cast<i64>(value.storage->address)},
                      {"size", type.size},
                      {"type", std::string(number != nullptr ? number->name : "")},
                      {"group", scope.launch.number_of(scope.wave.id.group)},
                      {"wave", scope.wave.id.number},
                      {"lane", value.storage->lane},
                      {"ends_with_launch", value.storage->space != Storage::Space::memory}};
}

void Breakpoints::set(const std::vector<json::Object>& wanted) {
  points_.clear();
  watches_.clear();
  by_site_.clear();
  at_end_.reset();
  for (const json::Object& one : wanted) {
    Point point{number_in(one, "number"), text_in(one, "location"), nullptr};
    if (const auto parsed = parse_expression(text_in(one, "condition")))
      point.condition = parsed.value();
    if (flag_in(one, "is_at_end")) {
      at_end_ = *placed.insert(point.number).first;
    } else if (const json::Object* watch = one.getObject("watch")) {
      const Storage storage{static_cast<Storage::Space>(number_in(*watch, "space")),
                            static_cast<u64>(number_in(*watch, "address")),
                            static_cast<unsigned>(number_in(*watch, "lane"))};
      const WaveId owner{timeline_.launch().group_id(number_in(*watch, "group")),
                         static_cast<unsigned>(number_in(*watch, "wave"))};
      const TypePointer type = type_of_watch(*watch);
      watches_.push_back({std::move(point), {storage, type->size, owner}, type});
    } else {
      points_.push_back(std::move(point));
    }
  }
  if (timeline_.now() != 0) check_watches(timeline_.running(), 0);
}

// A location is FILE:LINE, LINE, NAME, NAME+OFFSET or *ADDRESS. An empty one is the kernel.
std::set<u32> Breakpoints::resolve(const std::string& location, const Symbol* function) {
  const emu::Kernel& kernel = timeline_.launch().kernel();
  const u64 base = kernel.image.base();
  const u32 entry = kernel.entry_pc - base;
  if (location.empty()) return {entry};
  const std::size_t colon = location.rfind(':');
  if (const auto line = parse_number<unsigned>(std::string_view(location).substr(colon + 1))) {
    if (function == nullptr) return {};
    return info_.find_line(*function, colon != std::string::npos ? location.substr(0, colon) : "",
                           *line);
  }
  const auto [quoted, offset] = llvm::StringRef(location).ltrim('*').split('+');
  if (const auto address = address_in(quoted))
    return {static_cast<u32>(*address >= base ? *address - base : *address)};

  const std::string name = quoted.trim(" '").str();
  const bool is_exact = location.starts_with('*') || !offset.empty();
  if (function != nullptr && (function->name == name || is_mangling_of(function->name, name))) {
    if (is_exact) return {static_cast<u32>(function->address + address_in(offset).value_or(-1U))};
    const bool is_kernel = function == kernel.image.object().function_at(entry);
    return {std::max(info_.after_prologue(*function), is_kernel ? entry : 0)};
  }
  const Symbol* label = kernel.image.object().find_symbol(name);
  if (label != nullptr && label->is_defined && (!label->is_function || function == nullptr))
    return {static_cast<u32>(label->address + address_in(offset).value_or(0))};
  return function != nullptr && !is_exact ? info_.find_inlined(*function, name) : std::set<u32>();
}

const std::vector<const Breakpoints::Point*>& Breakpoints::points_at(const FollowedSite& site) {
  if (site.index >= by_site_.size()) by_site_.resize(2 * site.index + 1);
  auto& known = by_site_[site.index];
  if (known) return *known;
  std::vector<const Point*>& here = known.emplace();
  const Symbol* function = timeline_.launch().kernel().image.object().function_at(site.address);
  for (Point& point : points_) {
    const auto [addresses, is_new] = point.addresses.try_emplace(function);
    if (is_new) addresses->second = resolve(point.location, function);
    if (is_new && !addresses->second.empty()) placed.insert(point.number);
    if (addresses->second.contains(site.address)) here.push_back(&point);
  }
  return here;
}

std::optional<Breakpoints::Hit> Breakpoints::hit(const Point& point, const FollowedWave& wave,
                                                 LaneMask lanes, unsigned lane) {
  lane = has_lane(lanes, lane) ? lane : first_lane(lanes);
  if (!point.condition) return Hit{point.number, wave.id, lane, ""};
  Scope scope{timeline_.launch(), info_, wave, lane,
              stack_of(wave, timeline_.position_of(wave), info_).front()};
  for (; lanes != 0; scope.lane = first_lane(lanes &= ~(LaneMask{1} << scope.lane))) {
    const Result<Value> value = point.condition(scope);
    const Result<bool> holds = value ? is_true(value.value(), scope) : value.error();
    if (!holds)
      return Hit{point.number, wave.id, scope.lane,
                 "Its condition failed: " + holds.error().message};
    if (holds.value()) return Hit{point.number, wave.id, scope.lane, ""};
  }
  return std::nullopt;
}

std::optional<Breakpoints::Hit> Breakpoints::check_place(const FollowedWave& wave, unsigned lane) {
  if (at_end_ && timeline_.is_last_instruction())
    return Hit{*at_end_, wave.id, lane, "The launch is at its last instruction."};
  if (points_.empty()) return std::nullopt;
  for (const Point* point : points_at(*wave.current.site)) {
    // With no lane active, no line is being run, but an instruction is.
    const bool is_address = point->location.find_first_of("*+") != std::string::npos;
    if (wave.current.lanes == 0 && !is_address) continue;
    const LaneMask lanes = wave.current.lanes != 0 ? wave.current.lanes : wave.state->lanes();
    if (auto found = hit(*point, wave, lanes, lane)) return found;
  }
  return std::nullopt;
}

void Breakpoints::note_store(const Footprint& footprint) {
  for (Watch& watch : watches_) watch.writer = watch.watched.stores.lane_in(footprint);
}

std::optional<Breakpoints::Hit> Breakpoints::check_watches(const FollowedWave& wave,
                                                           unsigned lane) {
  if (watches_.empty()) return std::nullopt;
  const auto [changer, changed_at] = std::exchange(last_run_, {wave.id, timeline_.now()});
  std::optional<Hit> first;
  for (Watch& watch : watches_) {
    const bool is_new = watch.watched.follow(timeline_);
    const auto now = llvm::make_pointee_range(watch.watched.bytes);
    const unsigned writer = std::exchange(watch.writer, std::nullopt).value_or(lane);
    if (std::equal(now.begin(), now.end(), watch.old.begin(), watch.old.end())) continue;
    const Value old{watch.type, {}, std::exchange(watch.old, Bytes(now.begin(), now.end()))};
    if (is_new || first) continue;
    const FollowedWave* found = timeline_.find(changer);
    first = hit(watch.point, found != nullptr ? *found : wave, LaneMask{1} << writer, writer);
    if (!first) continue;
    first->changed_at = changed_at;
    first->text += cat(first->text.empty() ? "" : "\n", "Old value = ", old.to_string(*wave.state),
                       "\nNew value = ", Value{watch.type, {}, watch.old}.to_string(*wave.state));
  }
  return first;
}

}  // namespace wavekiln::observe
