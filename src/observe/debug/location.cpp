// LLVM ends most of these expressions with `lit1, swap, xderef`, whatever they mean, so that is
// passed over. What is left says where the variable is:
//
//   fbreg 8                      in the lane's scratch, 8 bytes into the frame
//   bregx VGPR3 0                in v3, although to DWARF this is the address that v3 holds
//   consts 5, stack_value        nowhere: it is 5
#include "observe/debug/location.h"

#include <llvm/DebugInfo/DWARF/DWARFLocationExpression.h>
#include <llvm/DebugInfo/DWARF/DWARFUnit.h>
#include <llvm/DebugInfo/DWARF/LowLevel/DWARFExpression.h>

namespace wavekiln::observe {
namespace {

using namespace llvm::dwarf;
using Operation = llvm::DWARFExpression::Operation;

// From DWARF's numbers, in "User Guide for AMDGPU Backend", to those of Site::effects.
std::optional<unsigned> register_of(u64 number, const Grant& grant) {
  if (number - 32 < 64) return number - 32;
  if (number - 1088 < 42) return number - 1088 + 64;
  for (const u64 first : {1536, 2560}) {
    if (number - first < 256) return reg::first_vgpr + (number - first);
    if (number - first - 512 < 256) return reg::first_vgpr + grant.vgprs + (number - first - 512);
  }
  return std::nullopt;
}

std::optional<u64> combine(u8 code, u64 a, u64 b) {
  switch (code) {
    case DW_OP_plus: return a + b;
    case DW_OP_minus: return a - b;
    case DW_OP_mul: return a * b;
    case DW_OP_and: return a & b;
    case DW_OP_or: return a | b;
    case DW_OP_xor: return a ^ b;
    case DW_OP_shl: return a << b % 64;
    case DW_OP_shr: return a >> b % 64;
    default: return std::nullopt;
  }
}

// Of a variable, or of one piece of it.
class Evaluation {
 public:
  Evaluation(const Scope& scope, const llvm::DWARFUnit& unit) : scope_(scope), unit_(unit) {}

  Value run(std::span<const Operation> operations, const TypePointer& type) {
    for (std::size_t at = 0; at < operations.size(); ++at) {
      const bool is_tag = at + 2 < operations.size() &&
                          operations[at + 1].getCode() == DW_OP_swap &&
                          operations[at + 2].getCode() == DW_OP_xderef;
      if (is_tag) {
        at += 2;
      } else if (!apply(operations[at])) {
        return {type};
      }
    }
    if (stack_.empty()) return {type};
    // A register or a computed number holds no more than its own bytes.
    if (in_register_) return type->size <= 4 ? Value{type, in_register_} : Value{type};
    if (is_value_) return type->size <= value_bytes_ ? Value::of(type, stack_.back()) : Value{type};
    return is_address_ ? Value{type, Storage::at(stack_.back(), scope_.lane)} : Value{type};
  }

 private:
  bool push(u64 value) {
    stack_.push_back(value);
    return true;
  }

  bool push_register(u64 dwarf_number, u64 offset) {
    const auto number = register_of(dwarf_number, scope_.launch.kernel().registers);
    if (!number || !scope_.frame.has_registers) return false;
    const Storage storage = Storage::of_register(*number, scope_.lane);
    const Result<u64> bits = Value{basic_type("u32"), storage}.bits(scope_.state());
    if (offset == 0 && stack_.empty()) in_register_ = storage;
    value_bytes_ = 4;
    return bits && push(bits.value() + offset);
  }

  [[nodiscard]] u64 frame_base() const {
    llvm::DWARFDie function = scope_.frame.die;
    while (function && !function.isSubprogramDIE()) function = function.getParent();
    const u64 base = Storage{Storage::Space::scratch}.flat_address();
    if (!function || !function.find(DW_AT_frame_base)) return base;
    // Where scratch is a buffer, the frame pointer counts the bytes of all the lanes.
    const bool is_scaled = !scope_.state().shared.processor->has_architected_scratch();
    return base + scope_.frame.frame_pointer / (is_scaled ? scope_.state().lane_count() : 1);
  }

  bool push_address(u64 address) {
    is_address_ = true;
    return push(address);
  }

  bool apply(const Operation& operation) {
    const u8 code = operation.getCode();
    const auto operand = [&](unsigned index) {
      return index < operation.getNumOperands() ? operation.getRawOperand(index) : 0;
    };
    if (code == DW_OP_stack_value) return is_value_ = true;
    in_register_.reset();
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31) return push(code - DW_OP_lit0);
    if (code >= DW_OP_const1u && code <= DW_OP_consts) return push(operand(0));
    const u64 image = scope_.launch.kernel().image.base();
    switch (code) {
      case DW_OP_regx:
      case DW_OP_bregx: return push_register(operand(0), operand(1));
      case DW_OP_fbreg: return push_address(frame_base() + operand(0));
      case DW_OP_addr: return operand(0) != 0 && push_address(image + operand(0));
      case DW_OP_addrx: {
        const auto item = unit_.getAddrOffsetSectionItem(operand(0));
        return item && item->Address != 0 && push_address(image + item->Address);
      }
      case DW_OP_plus_uconst: push(operand(0)); break;
      default: break;
    }
    if (stack_.size() < 2) return false;
    const u64 second = stack_.pop_back_val();
    const auto result =
        combine(code == DW_OP_plus_uconst ? u8{DW_OP_plus} : code, stack_.pop_back_val(), second);
    return result && push(*result);
  }

  const Scope& scope_;
  const llvm::DWARFUnit& unit_;
  llvm::SmallVector<u64> stack_;
  std::optional<Storage> in_register_;
  u64 value_bytes_ = 8;
  bool is_value_ = false;
  bool is_address_ = false;
};

Value evaluate(llvm::ArrayRef<u8> code, const TypePointer& type, const Scope& scope,
               const llvm::DWARFUnit& unit) {
  std::vector<Operation> operations;
  Value whole{type};
  for (const Operation& operation :
       llvm::DWARFExpression(llvm::DataExtractor(code, /*IsLittleEndian=*/true, 8), 8)) {
    if (operation.isError()) return {type};
    if (operation.getCode() != DW_OP_piece) {
      operations.push_back(operation);
      continue;
    }
    const TypePointer piece = array_type(basic_type("u8"), operation.getRawOperand(0));
    if (!fits(whole.bytes.size(), piece->size, type->size)) return {type};
    const Result<Bytes> bytes =
        Evaluation(scope, unit).run(std::exchange(operations, {}), piece).read(scope.state());
    // The pieces before a missing one are still of use.
    if (!bytes) return type->number == nullptr ? whole : Value{type};
    append(whole.bytes, bytes.value());
  }
  if (whole.bytes.empty()) return Evaluation(scope, unit).run(operations, type);
  return type->number == nullptr || whole.bytes.size() == type->size ? whole : Value{type};
}

}  // namespace

Value locate_variable(llvm::DWARFDie variable, const Scope& scope) {
  const TypePointer type = type_of_entry(variable);
  if (const auto constant = variable.findRecursively(DW_AT_const_value);
      constant && constant->isFormClass(llvm::DWARFFormValue::FC_Constant)) {
    return Value::of(type, constant->getRawUValue());
  }
  const auto locations = llvm::expectedToOptional(variable.getLocations(DW_AT_location));
  for (const llvm::DWARFLocationExpression& location :
       locations.value_or(llvm::DWARFLocationExpressionsVector())) {
    const u64 address = scope.frame.address;
    if (location.Range && (address < location.Range->LowPC || address >= location.Range->HighPC))
      continue;
    return evaluate(location.Expr, type, scope, *variable.getDwarfUnit());
  }
  return {type};
}

}  // namespace wavekiln::observe
