#include "observe/debug/views.h"

#include <llvm/ADT/StringExtras.h>

#include "emu/matrix/shape.h"
#include "observe/debug/channel.h"
#include "observe/debug/operators.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::observe {
namespace {

constexpr unsigned most_examined = 1 << 16;

std::string as_table(const std::vector<std::string>& cells, std::size_t columns, auto label) {
  std::size_t width = 0;
  for (const std::string& cell : cells) width = std::max(width, cell.size());
  std::string text;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    if (index % columns == 0) text += cat(index == 0 ? "" : "\n", label(index));
    text += std::string(width + 1 - cells[index].size(), ' ') + cells[index];
  }
  return text;
}

// What the registers hold as one of the matrices.
struct Tile {
  emu::ElementType type;
  unsigned first_register;
  unsigned first_bit = 0;
  unsigned stride_bits = type.bits;

  // `place` is 64 times the slot, plus the lane.
  [[nodiscard]] std::string element(const Wave& wave, unsigned place) const {
    const unsigned bit = first_bit + place / row_lanes * stride_bits;
    const Lanes* rows = &wave.rows[row_of(first_register) + bit / 32];
    const unsigned lane = place % row_lanes;
    if (type.bits == 64)
      return find_number_type("f64")->to_string(u64{rows[1][lane]} << 32 | rows[0][lane]);
    const u32 code = bit_field(rows[0][lane], bit % 32, type.bits);
    const unsigned unused = 32 - type.bits;
    if (!type.format)
      return type.is_signed ? cat(static_cast<i32>(code << unused) >> unused) : cat(code);
    if (type.bits == 16)
      return find_number_type(type.format == sem::format::f16 ? "f16" : "bf16")->to_string(code);
    const NumberType& single = *find_number_type("f32");
    return single.to_string(type.bits == 32 ? code
                                            : single.bits_of(sem::decode(*type.format, code)));
  }
};

emu::ElementType element_type(isa::Element element, Field modifiers, const Site& site,
                              const Processor& processor) {
  using enum isa::Element;
  if (const auto format = sem::format_of(element, processor.has_fnuz_floats()))
    return {static_cast<u8>(element == xf32 ? 32 : format->bits()), format};
  const bool is_signed = (site.instruction.bits(modifiers) & isa::modifier::negate) != 0;
  const u8 bits = element == i32 ? 32 : element == iu4 ? 4 : 8;
  return {.bits = bits, .is_signed = element == i32 || element == i8 || is_signed};
}

std::optional<unsigned> vector_operand(const Site& site, Field field) {
  for (const Registers& registers :
       field == Field::vdst ? site.effects.writes : site.effects.reads) {
    if (registers.field == field && registers.is_vector()) return registers.first;
  }
  return std::nullopt;
}

}  // namespace

std::string to_string(const Frame& frame) {
  const SourceLocation& at = frame.location;
  return printable(frame.function) +
         (at.line != 0 ? cat(" at ", printable(at.file), ':', at.line) : "");
}

std::string source_lines(const std::string& file, unsigned first, unsigned count) {
  if (first == 0 || is_stream(file)) return "";
  const Result<std::string> source = read_file(file);
  if (!source) return "";
  const std::vector<std::string_view> lines = split(source.value(), '\n');
  std::vector<std::string> shown;
  for (unsigned line = first; line < first + count && line <= lines.size(); ++line) {
    const std::string text =
        replace_all(llvm::StringRef(lines[line - 1]).rtrim().str(), "\t", "    ");
    shown.push_back(cat(line, '\t', printable(text)));
  }
  return join(shown, "\n");
}

std::string disassembly(const Scope& scope, u32 from, unsigned count) {
  const emu::Kernel& kernel = scope.launch.kernel();
  const Symbol* function = kernel.image.object().function_at(from);
  std::vector<std::string> lines;
  while (lines.size() < count && kernel.image.object().function_at(from) == function) {
    const std::optional<isa::Instruction> instruction = kernel.code->decode(from);
    if (!instruction) break;
    lines.push_back(cat(from == scope.frame.address ? "=> " : "   ", kernel.code->describe(from)));
    from += instruction->size;
  }
  return join(lines, "\n");
}

std::string disassembly_around(const Scope& scope) {
  constexpr unsigned reach = 8;
  const emu::Kernel& kernel = scope.launch.kernel();
  const Symbol* function = kernel.image.object().function_at(scope.frame.address);
  std::vector<u32> before;
  for (u32 at = function != nullptr ? function->address : UINT32_MAX; at < scope.frame.address;) {
    const std::optional<isa::Instruction> instruction = kernel.code->decode(at);
    instruction ? before.push_back(at) : before.clear();
    at += instruction ? instruction->size : 4;
  }
  const std::size_t shown = std::min<std::size_t>(before.size(), reach);
  return disassembly(scope, shown != 0 ? before[before.size() - shown] : scope.frame.address,
                     shown + reach + 1);
}

Result<std::string> examine(const Value& start, std::string_view format, const Scope& scope) {
  const llvm::StringRef digits = llvm::StringRef(format).take_while(llvm::isDigit);
  const unsigned count = digits.empty() ? 1 : parse_number<unsigned>(digits).value_or(0);
  char letter = 'x';
  unsigned size = 4;
  for (const char next : format.substr(digits.size())) {
    if (const std::size_t unit = std::string_view("bhwg").find(next); unit != std::string::npos) {
      size = 1U << unit;
    } else {
      letter = next;
    }
  }
  if (count == 0 || count > most_examined || !llvm::StringRef("xduotcfi").contains(letter)) {
    return debug_error(cat("`x` has no format ", quote(format)),
                       "write a count, one of x d u o t c f i, and a size b, h, w or g");
  }
  const u64 address = TRY(TRY(convert(start, basic_type("u64"), scope)).bits(scope.state()));
  if (letter == 'i') {
    if (address >= scope.launch.kernel().image.size() && address != scope.frame.address)
      return debug_error(cat("there is no code at ", hex(address)), "try x/8i $pc");
    return disassembly(scope, address, count);
  }
  const Value first{basic_type(cat('i', 8 * size)), Storage::at(address, scope.lane)};
  TRY(first.part(array_type(first.type, count), 0).read(scope.state()));
  std::vector<std::string> cells;
  cells.reserve(count);
  for (u64 index = 0; index < count; ++index)
    cells.push_back(first.part(first.type, index * size).to_string(scope.state(), letter));
  return as_table(cells, size > 2 ? 4 : 8,
                  [&](u64 index) { return hex(address + index * size) + ':'; });
}

std::vector<std::string> register_names(const Scope& scope, bool are_vector) {
  const emu::Kernel& kernel = scope.launch.kernel();
  std::vector<std::string> names;
  const auto add = [&](char file, unsigned count) {
    for (unsigned number = 0; number < count; ++number) names.push_back(cat(file, number));
  };
  if (are_vector) {
    add('v', kernel.registers.vgprs);
    add('a', std::min(kernel.registers.agprs, kernel.metadata.agprs));
  } else {
    names = {"exec", "vcc", "scc", "m0"};
    add('s', std::min(kernel.metadata.sgprs, reg::flat_scratch));
  }
  return names;
}

Result<std::string> register_text(const std::string& name, char format, const Scope& scope) {
  const Value value = TRY(scope.find_register(name));
  Storage storage = value.storage.value_or(Storage());
  if (storage.space != Storage::Space::vector_registers) {
    if (format != 0) return padded(name, 8) + value.to_string(scope.state(), format);
    return cat(padded(name, 8), padded(value.to_string(scope.state(), 'x'), 20),
               value.to_string(scope.state()));
  }
  std::vector<std::string> lanes;
  for (storage.lane = 0; storage.lane < scope.state().lane_count(); ++storage.lane)
    lanes.push_back(Value{value.type, storage}.to_string(scope.state(), format));
  return cat(padded(name, 8), '{', join(lanes), '}');
}

Result<std::string> matrix_tile(std::string_view which, const Scope& scope) {
  const Site* site = scope.wave.last_matrix.site;
  const std::size_t index =
      which.size() == 1 ? std::string_view("abcd").find(llvm::toLower(which[0])) : 4;
  if (index >= 4)
    return debug_error("`tile` takes A, B, C or D", "the instruction makes D = A B + C");
  if (site == nullptr) {
    return debug_error("this wave has not come to a matrix instruction",
                       "put a breakpoint at or after one");
  }
  const std::string instruction = scope.launch.kernel().code->describe(site->address);
  const isa::MatrixShape& named = site->info.matrix;
  const auto first =
      vector_operand(*site, std::array{Field::src0, Field::src1, Field::src2, Field::vdst}[index]);
  if (named.is_sparse ? index < 3 : !first || (named.a == isa::Element::f8f6f4 && index < 2)) {
    return debug_error(cat("that matrix of ", instruction, " cannot be shown"),
                       "it is a constant, sparse or of mixed formats; use `info registers`");
  }

  const Wave& wave = scope.state();
  const Processor& processor = *wave.shared.processor;
  const emu::MatrixShape shape{named.size,
                               named.depth,
                               named.blocks,
                               named.is_sparse,
                               element_type(named.a, Field::src0_modifiers, *site, processor),
                               element_type(named.b, Field::src1_modifiers, *site, processor),
                               element_type(named.c, Field::src2_modifiers, *site, processor),
                               element_type(named.d, Field::src2_modifiers, *site, processor)};
  Tile tile{std::array{shape.a, shape.b, shape.c, shape.d}[index], first.value_or(reg::first_vgpr)};
  if (index >= 2 && processor.family == Family::rdna3) {
    tile.stride_bits = 32;
    if ((site->instruction.bits(Field::src2_modifiers) & isa::modifier::op_sel) != 0)
      tile.first_bit = 16;
  }

  const MatrixProduct product = product_of(shape, processor.family, wave.lane_count());
  const unsigned strips_in_row = shape.size / product.columns;
  std::vector<std::string> cells;
  for (unsigned row = 0; row < shape.blocks * shape.size; ++row) {
    const Strip* strips = &product.strips[std::size_t{row} * strips_in_row];
    const auto add_columns = [&](u16 Strip::* start, unsigned distance) {
      for (unsigned column = 0; column < shape.size; ++column) {
        cells.push_back(tile.element(
            wave, strips[column / product.columns].*start + distance + column % product.columns));
      }
    };
    if (index == 0) {
      for (const u16 place : product.a_places)
        cells.push_back(tile.element(wave, strips->a + place));
    } else if (index >= 2) {
      add_columns(&Strip::c, 0);
    } else if (row % shape.size == 0) {
      for (const u16 place : product.b_places) add_columns(&Strip::b, place);
    }
  }
  const unsigned columns = index == 0 ? shape.depth : shape.size;
  return cat("ABCD"[index], " of ", instruction, '\n', as_table(cells, columns, [&](u64 cell) {
               return padded(cat(cell / columns, ':'), 4);
             }));
}

}  // namespace wavekiln::observe
