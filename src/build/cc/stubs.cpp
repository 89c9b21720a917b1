#include "build/cc/stubs.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>

#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cc {
namespace {

using Kind = HostValue::Kind;

// Its priority lets the program's own constructors launch kernels. A dim3 travels as an i64 and an
// i32.
constexpr std::string_view frame = R"(
@.bundle = external hidden constant i8
@.wrapper = internal constant {i32, i32, ptr, ptr} {i32 1212764230, i32 1, ptr @.bundle, ptr null},
    section ".hipFatBinSegment", align 8
@.binary = internal global ptr null
@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 101, ptr @.register, ptr null}]
@llvm.global_dtors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 101, ptr @.unregister, ptr null}]

declare ptr @__hipRegisterFatBinary(ptr)
declare void @__hipUnregisterFatBinary(ptr)
declare void @__hipRegisterFunction(ptr, ptr, ptr, ptr, i32, ptr, ptr, ptr, ptr, ptr)
declare void @__hipRegisterVar(ptr, ptr, ptr, ptr, i32, i64, i32, i32)
declare i32 @__hipPopCallConfiguration(ptr, ptr, ptr, ptr)
declare i32 @hipLaunchKernel(ptr, i64, i32, i64, i32, ptr, i64, ptr)

define internal void @.unregister() {
  %binary = load ptr, ptr @.binary
  call void @__hipUnregisterFatBinary(ptr %binary)
  ret void
}

define internal void @.launch(ptr %handle, ptr %arguments) {
  %grid = alloca {i64, i32}
  %block = alloca {i64, i32}
  %shared = alloca i64
  %stream = alloca ptr
  call i32 @__hipPopCallConfiguration(ptr %grid, ptr %block, ptr %shared, ptr %stream)
  %g = load {i64, i32}, ptr %grid
  %b = load {i64, i32}, ptr %block
  %g.xy = extractvalue {i64, i32} %g, 0
  %g.z = extractvalue {i64, i32} %g, 1
  %b.xy = extractvalue {i64, i32} %b, 0
  %b.z = extractvalue {i64, i32} %b, 1
  %bytes = load i64, ptr %shared
  %queue = load ptr, ptr %stream
  call i32 @hipLaunchKernel(ptr %handle, i64 %g.xy, i32 %g.z, i64 %b.xy, i32 %b.z, ptr %arguments, i64 %bytes, ptr %queue)
  ret void
}
)";

std::string quoted_for_ir(std::string_view text) {
  std::string escaped;
  llvm::raw_string_ostream stream(escaped);
  llvm::printEscapedString(text, stream);
  return cat('"', escaped, '"');
}

std::string global(std::string_view name) { return '@' + quoted_for_ir(name); }

// HIP's own section, aligned as its loader expects.
std::string embed(std::string_view path) {
  std::string octal;
  for (const unsigned char c : path) octal += cat('\\', c / 64, c / 8 % 8, c % 8);
  return cat("module asm ",
             quoted_for_ir(cat(".pushsection .hip_fatbin,\"a\"\n.p2align 12\n.bundle:\n.incbin \"",
                               octal, "\"\n.popsection")),
             '\n');
}

// Gives the IR that leaves the address of argument `index` in the array.
std::string pass_argument(unsigned index, std::span<const HostValue> values, unsigned first_value) {
  std::string address = cat("%v", first_value);
  std::string code;
  if (values.empty() || (values[0].kind != Kind::in_memory && values[0].kind != Kind::indirect)) {
    address = cat("%copy", index);
    code =
        cat("  ", address, " = alloca [64 x i8], align 64\n  store <2 x i64> zeroinitializer, ptr ",
            address, '\n');
    for (unsigned piece = 0; piece < values.size(); ++piece) {
      const unsigned number = first_value + piece;
      std::string value = cat(values[piece].type, " %v", number);
      if (values[piece].type == "i1") {
        code += cat("  %byte", number, " = zext ", value, " to i8\n");
        value = cat("i8 %byte", number);
      }
      code += cat("  %piece", number, " = getelementptr i64, ptr ", address, ", i32 ", piece,
                  "\n  store ", value, ", ptr %piece", number, '\n');
    }
  }
  return cat(code, "  %slot", index, " = getelementptr ptr, ptr %arguments, i32 ", index,
             "\n  store ptr ", address, ", ptr %slot", index, '\n');
}

std::string stub_function(const std::string& handle, const Declaration& declaration,
                          const Grouping& grouping) {
  std::vector<std::string> parameters;
  for (const HostValue& value : declaration.values)
    parameters.push_back(cat(value.type, " %v", parameters.size()));
  std::string code = cat("define void ", global(declaration.stub), '(', join(parameters),
                         ") {\n  %arguments = alloca ptr, i32 ", grouping.size() + 1, '\n');
  for (unsigned index = 0, next = 0; index < grouping.size(); next += grouping[index++]) {
    code +=
        pass_argument(index, std::span(declaration.values).subspan(next, grouping[index]), next);
  }
  return cat(code, "  call void @.launch(ptr ", global(handle),
             ", ptr %arguments)\n  ret void\n}\n");
}

class StubWriter {
 public:
  StubWriter(const DeviceCode& code, const LinkInputs& host, bool serves_later_links)
      : code_(code), host_(host), serves_later_links_(serves_later_links) {}

  Result<Stubs> write(const std::string& bundle_path) {
    TRY(refuse_near_misses());
    for (const Definition& definition : code_.kernels) TRY(add_kernel(definition));
    for (const Symbol& variable : code_.variables) {
      if (is_wanted(variable.name)) add_variable(variable);
    }
    return Stubs{cat(embed(bundle_path), frame, definitions_,
                     "define internal void @.register() {\n"
                     "  %binary = call ptr @__hipRegisterFatBinary(ptr @.wrapper)\n"
                     "  store ptr %binary, ptr @.binary\n",
                     registrations_, "  ret void\n}\n"),
                 warnings_};
  }

 private:
  [[nodiscard]] bool is_wanted(const std::string& symbol) const {
    return host_.undefined.contains(symbol) && !host_.defined.contains(symbol);
  }

  [[nodiscard]] const Declaration* recorded(const std::string& stub) const {
    const auto found = std::ranges::find(host_.declarations, stub, &Declaration::stub);
    return found != host_.declarations.end() ? &*found : nullptr;
  }

  // In C++, a declaration with other parameters is simply of another function, which nothing
  // defines.
  [[nodiscard]] Result<> refuse_near_misses() const {
    std::set<std::string> stubs;
    for (const Definition& definition : code_.kernels)
      stubs.insert(stub_symbol(definition.kernel.name));
    for (const auto& [symbol, user] : host_.undefined) {
      if (symbol.find(stub_prefix) == std::string::npos || !is_wanted(symbol) ||
          stubs.contains(symbol))
        continue;
      for (const Definition& definition : code_.kernels) {
        const std::string& name = definition.kernel.name;
        if (name_alone(name) != name_alone(symbol) || is_wanted(stub_symbol(name))) continue;
        return mismatch(recorded(symbol) != nullptr ? *recorded(symbol) : Declaration{symbol, user},
                        definition);
      }
    }
    return {};
  }

  // Empty if nothing calls the stub and nothing says what it would take.
  [[nodiscard]] Result<std::optional<Declaration>> declaration_for(const Definition& definition,
                                                                   const std::string& stub) const {
    if (const Declaration* declaration = recorded(stub)) return std::optional(*declaration);
    const std::string user = is_wanted(stub) ? host_.undefined.at(stub) : "its name";
    if (auto declaration = declaration_from_name(stub, user)) return declaration;
    if (auto declaration = declaration_from_metadata(definition, user);
        declaration || !is_wanted(stub))
      return declaration;
    return Diagnostic{Status::compile_failed, "no-declaration",
                      cat(quote(user), " launches ", quote(readable_signature(stub)),
                          ", and neither it nor the kernel says how the arguments are passed"),
                      "compile that file with `wavekiln cc`, which records the declaration"};
  }

  Result<> add_kernel(const Definition& definition) {
    const std::string& name = definition.kernel.name;
    const std::string stub = stub_symbol(name);
    const bool is_first_target = seen_.insert(name).second;
    if (host_.defined.contains(name)) {
      if (!is_first_target) return {};
      warnings_.push_back(
          {.rule = "duplicate-symbol",
           .message = cat("the host's inputs define ", quote(readable_signature(name)),
                          " too, so the one in ", quote(definition.source), " is not used"),
           .fix = "to use it, leave only the kernel's declaration in the HIP source",
           .severity = Severity::warning});
      return {};
    }
    if (!is_wanted(name) && !is_wanted(stub) && !serves_later_links_) return {};

    for (const Declaration& declaration : host_.declarations) {
      if (declaration.stub == stub) TRY(match(declaration, definition));
    }
    const auto declaration = TRY(declaration_for(definition, stub));
    const Grouping grouping = declaration ? TRY(match(*declaration, definition)) : Grouping();
    if (!is_first_target) return {};

    const std::string text = add_name(name);
    definitions_ +=
        cat(global(name), " = constant ptr ", declaration ? global(stub) : "null", '\n');
    register_function(name, text);
    if (declaration) {
      definitions_ += stub_function(name, *declaration, grouping);
      // For clang 12 and older, the stub's address is the handle.
      register_function(stub, text);
    }
    return {};
  }

  void register_function(const std::string& symbol, const std::string& text) {
    registrations_ +=
        cat("  call void @__hipRegisterFunction(ptr %binary, ptr ", global(symbol), ", ptr ", text,
            ", ptr ", text, ", i32 -1, ptr null, ptr null, ptr null, ptr null, ptr null)\n");
  }

  void add_variable(const Symbol& variable) {
    const std::string text = add_name(variable.name);
    definitions_ +=
        cat(global(variable.name), " = global [", std::max<std::uint64_t>(variable.size, 1),
            " x i8] zeroinitializer, align 16\n");
    registrations_ +=
        cat("  call void @__hipRegisterVar(ptr %binary, ptr ", global(variable.name), ", ptr ",
            text, ", ptr ", text, ", i32 0, i64 ", variable.size, ", i32 0, i32 0)\n");
  }

  // Gives the global that holds the name as a C string.
  std::string add_name(const std::string& name) {
    const std::string symbol = global(".name." + name);
    definitions_ += cat(symbol, " = private constant [", name.size() + 1, " x i8] c",
                        quoted_for_ir(name + '\0'), '\n');
    return symbol;
  }

  const DeviceCode& code_;
  const LinkInputs& host_;
  bool serves_later_links_;
  std::set<std::string> seen_;
  std::string definitions_;
  std::string registrations_;
  std::vector<Diagnostic> warnings_;
};

}  // namespace

Result<Stubs> write_stubs(const DeviceCode& code, const std::string& bundle_path,
                          const LinkInputs& host, bool serves_later_links) {
  return StubWriter(code, host, serves_later_links).write(bundle_path);
}

}  // namespace wavekiln::cc
