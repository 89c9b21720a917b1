#include "build/cc/declarations.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/ObjCopy/ConfigManager.h>
#include <llvm/ObjCopy/ObjCopy.h>
#include <llvm/Object/Binary.h>

#include "formats/object/names.h"
#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cc {
namespace {

using Kind = HostValue::Kind;

Diagnostic unreadable(const std::string& source, llvm::Error error) {
  return {Status::compile_failed, "no-declaration",
          cat("cannot note the kernels that ", quote(source),
              " declares: ", llvm::toString(std::move(error))),
          "compile it with clang 22 or older, and without -flto"};
}

HostValue describe(const llvm::Argument& argument, const llvm::DataLayout& layout) {
  if (argument.hasByValAttr()) {
    const auto size =
        static_cast<std::uint32_t>(layout.getTypeAllocSize(argument.getParamByValType()));
    return {
        Kind::in_memory, size,
        cat("ptr byval([", size, " x i8]) align ", argument.getParamAlign().valueOrOne().value())};
  }
  llvm::Type* type = argument.getType();
  HostValue value{Kind::vector, static_cast<std::uint32_t>(layout.getTypeAllocSize(type))};
  llvm::raw_string_ostream(value.type) << *type;
  if (type->isPointerTy()) value.kind = Kind::pointer;
  if (type->isIntegerTy()) value.kind = Kind::integer;
  if (type->isFloatingPointTy()) value.kind = Kind::floating;
  // A struct may have padding, so clang cannot promise that its pieces are defined.
  if (!argument.hasAttribute(llvm::Attribute::NoUndef)) value.kind = Kind::piece;
  if (argument.hasAttribute(llvm::Attribute::DeadOnReturn)) value.kind = Kind::indirect;
  return value;
}

std::optional<HostValue> built_in(std::string_view type) {
  if (type.ends_with('*')) return HostValue{Kind::pointer, 8, "ptr"};
  if (type == "float") return HostValue{Kind::floating, 4, "float"};
  if (type == "double") return HostValue{Kind::floating, 8, "double"};
  for (const std::string_view sign : {"unsigned ", "signed "}) {
    if (type.starts_with(sign)) type.remove_prefix(sign.size());
  }
  constexpr std::pair<std::string_view, std::uint32_t> integers[] = {
      {"bool", 1}, {"char", 1}, {"short", 2}, {"int", 4}, {"long", 8}, {"long long", 8}};
  for (const auto& [name, size] : integers) {
    if (type == name) return HostValue{Kind::integer, size, cat('i', 8 * size)};
  }
  return std::nullopt;
}

std::vector<std::string> parameter_types(const std::string& symbol) {
  const std::string list = parameter_list(symbol);
  if (list.size() <= 2) return {};
  std::vector<std::string> types(1);
  int depth = 0;
  for (const char c : list.substr(1, list.size() - 2)) {
    if (c == '<' || c == '(') ++depth;
    if (c == '>' || c == ')') --depth;
    if (c == ',' && depth == 0) {
      types.emplace_back();
    } else if (c != ' ' || !types.back().empty()) {
      types.back() += c;
    }
  }
  return types;
}

}  // namespace

Result<std::vector<Declaration>> declarations_in_bitcode(const std::string& path,
                                                         const std::string& source) {
  const std::string bitcode = TRY(read_file(path));
  llvm::LLVMContext context;
  auto module = llvm::getLazyBitcodeModule({bitcode, path}, context);
  if (!module) return unreadable(source, module.takeError());
  std::vector<Declaration> declarations;
  for (const llvm::Function& function : **module) {
    if (!function.isDeclaration() || !function.getName().contains(stub_prefix)) continue;
    Declaration& declaration =
        declarations.emplace_back(Declaration{function.getName().str(), source});
    for (const llvm::Argument& argument : function.args()) {
      declaration.values.push_back(describe(argument, (*module)->getDataLayout()));
    }
  }
  return declarations;
}

std::optional<Declaration> declaration_from_name(const std::string& stub,
                                                 const std::string& source) {
  if (!stub.starts_with("_Z")) return std::nullopt;
  Declaration declaration{stub, source};
  for (const std::string& type : parameter_types(stub)) {
    const auto value = built_in(type);
    if (!value) return std::nullopt;
    declaration.values.push_back(*value);
  }
  return declaration;
}

std::vector<bool> parameters_of_own_types(const std::string& symbol) {
  std::vector<bool> are_own;
  for (const std::string& type : parameter_types(symbol)) are_own.push_back(!built_in(type));
  return are_own;
}

// A record is a list of fields, each ended by a zero byte: the stub, the source, and for each value
// "KIND SIZE TYPE". An empty field ends it.
Result<> record_declarations(const std::string& object_path,
                             std::span<const Declaration> declarations) {
  std::string text;
  for (const Declaration& declaration : declarations) {
    text += cat(declaration.stub, '\0', declaration.source, '\0');
    for (const auto& [kind, size, type] : declaration.values) {
      text += cat(static_cast<char>(kind), ' ', size, ' ', type, '\0');
    }
    text += '\0';
  }

  const std::string object = TRY(read_file(object_path));
  auto binary = llvm::object::createBinary({object, object_path});
  if (!binary) return unreadable(object_path, binary.takeError());
  llvm::objcopy::ConfigManager config;
  config.Common.AddSection.emplace_back(declarations_section,
                                        llvm::MemoryBuffer::getMemBufferCopy(text));
  std::string changed;
  llvm::raw_string_ostream stream(changed);
  if (llvm::Error error = llvm::objcopy::executeObjcopyOnBinary(config, **binary, stream)) {
    return unreadable(object_path, std::move(error));
  }
  return write_file(object_path, as_bytes(changed));
}

std::vector<Declaration> recorded_declarations(std::string_view section) {
  std::vector<Declaration> declarations;
  const std::vector<std::string_view> fields = split(section, '\0');
  for (auto field = fields.begin(); fields.end() - field > 2; ++field) {
    Declaration& declaration =
        declarations.emplace_back(Declaration{std::string(field[0]), std::string(field[1])});
    for (field += 2; field + 1 != fields.end() && field->size() > 2; ++field) {
      const auto [size, type] = llvm::StringRef(field->substr(2)).split(' ');
      declaration.values.push_back(
          {Kind{field->front()}, parse_number<std::uint32_t>(size).value_or(0), type.str()});
    }
  }
  return declarations;
}

std::string stub_symbol(const std::string& kernel) {
  const std::string name = name_alone(kernel);
  // The name may also be that of a namespace or a type, so each place is tried.
  const std::string mangled = cat(name.size(), name);
  const std::string prefixed = cat(stub_prefix, name);
  for (auto at = kernel.find(mangled); at != std::string::npos; at = kernel.find(mangled, at + 1)) {
    std::string stub =
        std::string(kernel).replace(at, mangled.size(), cat(prefixed.size(), prefixed));
    if (base_name(stub) == prefixed) return stub;
  }
  return cat(stub_prefix, kernel);
}

std::string readable_signature(const std::string& symbol) {
  return replace_all(demangled(symbol), stub_prefix, "");
}

std::string name_alone(const std::string& symbol) {
  return replace_all(base_name(symbol), stub_prefix, "");
}

}  // namespace wavekiln::cc
