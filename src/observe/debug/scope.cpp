#include "observe/debug/scope.h"

#include "formats/object/parameter_types.h"
#include "observe/debug/channel.h"
#include "observe/debug/location.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::observe {
namespace {

namespace dwarf = llvm::dwarf;

bool is_parameter(llvm::DWARFDie die) { return die.getTag() == dwarf::DW_TAG_formal_parameter; }

TypePointer type_of_argument(std::string_view name, const ArgumentMetadata& argument) {
  if (name.ends_with('*') || argument.kind == "global_buffer") {
    const TypePointer element = basic_type(name.substr(0, name.size() - 1));
    return pointer_type(element ? element : basic_type("void"));
  }
  for (const std::string& choice : {std::string(name), cat('i', 8 * argument.size)}) {
    if (TypePointer type = basic_type(choice); type && type->size == argument.size) return type;
  }
  return array_type(basic_type("u8"), argument.size);
}

Value triple(const std::array<u32, 3>& sizes) {
  return {array_type(basic_type("u32"), 3), {}, to_bytes(std::as_bytes(std::span(sizes)))};
}

// The first and the last in "3" or "[4:7]".
std::optional<std::pair<unsigned, unsigned>> parse_range(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  const std::size_t colon = text.find(':');
  const auto first = parse_number<unsigned>(text.substr(0, colon));
  const auto last = parse_number<unsigned>(text.substr(colon + 1));
  return first && last && *first <= *last ? std::optional(std::pair{*first, *last}) : std::nullopt;
}

}  // namespace

std::vector<Frame> stack_of(const FollowedWave& wave, u32 position, DebugInfo& info) {
  std::vector<Frame> stack = info.frames_at(position);
  for (Frame& frame : stack) frame.frame_pointer = wave.state->get<u32>(frame_pointer_sgpr);
  for (const FollowedWave::Call& call : llvm::reverse(wave.calls)) {
    for (Frame frame : info.frames_at(call.site->address)) {
      frame.frame_pointer = call.frame_pointer;
      frame.has_registers = false;
      stack.push_back(std::move(frame));
    }
  }
  return stack;
}

std::string to_string(const WaveId& id) {
  return cat("workgroup ", emu::to_string(id.group), ", wave ", id.number);
}

std::vector<Scope::Variable> Scope::arguments() const {
  const KernelMetadata& kernel = launch.kernel().metadata;
  const std::vector<std::string> types = parameter_types(kernel);
  std::vector<Variable> all;
  for (const ArgumentMetadata& argument : kernel.arguments) {
    if (argument.is_hidden()) continue;
    all.push_back({argument.name.empty() ? cat("$arg", all.size()) : argument.name,
                   {type_of_argument(types[all.size()], argument),
                    Storage::at(launch.arguments().base + argument.offset, lane)},
                   true});
  }
  return all;
}

Value Scope::value_of(llvm::DWARFDie variable) const {
  Value value = locate_variable(variable, *this);
  if (value.is_known() || !frame.die) return value;
  const emu::Kernel& kernel = launch.kernel();
  const bool is_kernel = frame.has_registers && wave.calls.empty();
  if (is_parameter(variable) && is_kernel && frame.die.isSubprogramDIE()) {
    std::vector<llvm::DWARFDie> parameters;
    llvm::copy_if(frame.die.children(), std::back_inserter(parameters), is_parameter);
    const std::vector<Variable> given = arguments();
    if (given.size() != parameters.size()) return value;
    const std::size_t index = std::ranges::find(parameters, variable) - parameters.begin();
    if (index == given.size() || given[index].value.type->size != value.type->size) return value;
    return {value.type, given[index].value.storage, {}, "as launched"};
  }
  // clang gives __shared__ variables no location, but one that fills the LDS can only be at 0.
  const auto is_like_it = [&](llvm::DWARFDie other) {
    return !other.find(dwarf::DW_AT_location) && type_of_entry(other)->size == value.type->size;
  };
  if (value.type->kind == Type::Kind::array && value.type->size == kernel.metadata.lds_bytes &&
      is_like_it(variable) && std::ranges::count_if(info.variables_of(frame), is_like_it) == 1) {
    value.storage = {Storage::Space::lds, 0};
  }
  return value;
}

std::vector<Scope::Variable> Scope::variables() const {
  std::vector<Variable> all;
  for (const llvm::DWARFDie die : info.variables_of(frame))
    all.push_back({die.getShortName(), value_of(die), is_parameter(die)});
  return all.empty() && wave.calls.empty() ? arguments() : all;
}

Result<Value> Scope::find_register(std::string_view name) const {
  const auto in_slots = [](unsigned first, unsigned count) {
    return Value{basic_type(count == 2 ? "u64" : "u32"), Storage::of_register(first, 0)};
  };
  const unsigned mask_dwords = state().is_wave32 ? 1 : 2;
  if (name == "exec") return in_slots(reg::exec, mask_dwords);
  if (name == "vcc") return in_slots(reg::vcc, mask_dwords);
  for (unsigned number = reg::flat_scratch; number <= reg::scc; ++number) {
    const bool exists = number < reg::end_of_file || number == reg::scc;
    if (exists && isa::register_name(number) == name) return in_slots(number, 1);
  }

  const Grant& grant = launch.kernel().registers;
  const std::size_t file = name.empty() ? std::string::npos : std::string_view("sva").find(name[0]);
  const auto range = file != std::string::npos ? parse_range(name.substr(1)) : std::nullopt;
  if (!range) {
    return debug_error(cat("there is no register ", quote(name)),
                       "name one such as v0, s[0:1], a3, exec, vcc, scc or m0");
  }
  const std::array<unsigned, 3> counts{reg::vcc, grant.vgprs, grant.agprs};
  const std::array<unsigned, 3> firsts{0, reg::first_vgpr, reg::first_vgpr + grant.vgprs};
  const auto [first, last] = *range;
  if (last >= counts[file]) {
    return debug_error(cat("the kernel has no register ", quote(name)),
                       cat("it has ", counts[file], " of that kind"));
  }
  const unsigned count = last - first + 1;
  const TypePointer type =
      count <= 2 ? basic_type(count == 2 ? "i64" : "i32") : array_type(basic_type("i32"), count);
  return Value{type, Storage::of_register(firsts[file] + first, lane)};
}

std::optional<Value> Scope::find_built_in(std::string_view name) const {
  const auto integer = [](u64 number) { return Value::of(basic_type("i64"), number); };
  if (name == "lane") return integer(lane);
  if (name == "wave") return integer(wave.id.number);
  if (name == "group") return integer(launch.number_of(wave.id.group));
  if (name == "warpSize") return integer(state().lane_count());
  if (name == "blockIdx") return triple(wave.id.group);
  if (name == "gridDim") return triple(launch.grid());
  if (name == "blockDim") {
    const auto [x, y, z] = load<DispatchPacket>(pointer_to(launch.packet_address())).workgroup_size;
    return triple({x, y, z});
  }
  if (name == "threadIdx") {
    const auto& [x, y, z] = launch.shape_of(wave.id.group).ids_of(wave.id.number);
    return triple({x[lane], y[lane], z[lane]});
  }
  const auto pointer = [](u64 address) {
    return Value::of(pointer_type(basic_type("void")), address);
  };
  if (name == "pc") return pointer(frame.address);
  if (name == "lds") return pointer(Storage{Storage::Space::lds}.flat_address());
  if (name == "scratch") return pointer(Storage{Storage::Space::scratch}.flat_address());
  if (!name.starts_with("arg")) return std::nullopt;
  const std::vector<Variable> given = arguments();
  const std::size_t index = parse_number<std::size_t>(name.substr(3)).value_or(given.size());
  return index < given.size() ? std::optional(given[index].value) : std::nullopt;
}

Result<Value> Scope::find(const std::string& name) const {
  if (name.starts_with('$')) {
    if (const auto value = find_built_in(name.substr(1))) return *value;
    return find_register(name.substr(1));
  }
  const std::vector<llvm::DWARFDie> locals = info.variables_of(frame);
  for (const llvm::DWARFDie die : locals) {
    if (die.getShortName() == name) return value_of(die);
  }
  if (const auto value = find_built_in(name)) return *value;
  if (const llvm::DWARFDie die = info.find_global(name, /*is_type=*/false)) return value_of(die);
  for (const Variable& argument : arguments()) {
    if (argument.name == name) return argument.value;
  }
  if (Result<Value> value = find_register(name)) return value;
  return debug_error(cat("there is no variable ", quote(name), " here"),
                     locals.empty() ? "build with -g, or use a register or $arg0, $arg1, ..."
                                    : "see `info locals` and `info args`");
}

Result<TypePointer> Scope::find_type(const std::string& name) const {
  if (TypePointer type = basic_type(name)) return type;
  if (const llvm::DWARFDie die = info.find_global(name, /*is_type=*/true))
    return type_described_by(die);
  return debug_error(cat("there is no type ", quote(name)), "name one such as int, f16 or float");
}

}  // namespace wavekiln::observe
