// What a host source says about the kernels that it declares and does not define.
//
// `k<<<...>>>(a, b)` calls a stub, an ordinary function with the kernel's parameters, and clang
// writes that stub only where the kernel is defined. To write it later, the link has to know how
// the host passes those parameters. So the compile step reads that from clang's IR, and leaves it
// in a section of the object.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/bytes.h"
#include "wavekiln/result.h"

namespace wavekiln::cc {

inline constexpr std::string_view stub_prefix = "__device_stub__";
inline constexpr std::string_view declarations_section = ".wavekiln.declarations";

// One value in the host's calling convention. A struct may take none, one or two.
struct HostValue {
  enum class Kind : char {
    pointer = 'p',
    integer = 'i',
    floating = 'f',
    vector = 'v',
    piece = 's',      // Up to 8 bytes of a struct that travels in registers.
    in_memory = 'm',  // A larger struct.
    indirect = 'r',   // A pointer to an object with a copy constructor.
  };

  Kind kind;
  std::uint32_t size = 0;
  std::string type;  // In LLVM IR, with the attributes that affect how it is passed.
};

struct Declaration {
  std::string stub;  // Its symbol.
  std::string source;
  std::vector<HostValue> values;
};

Result<std::vector<Declaration>> declarations_in_bitcode(const std::string& path,
                                                         const std::string& source);

// For an object that has no record: the declaration, if a mangled name spells it in built-in types.
std::optional<Declaration> declaration_from_name(const std::string& stub,
                                                 const std::string& source);

Result<> record_declarations(const std::string& object_path,
                             std::span<const Declaration> declarations);
std::vector<Declaration> recorded_declarations(std::string_view section);

// For each parameter in a mangled name, whether its type is one that the program defines.
std::vector<bool> parameters_of_own_types(const std::string& symbol);

// "_Z1kPf" has the stub "_Z16__device_stub__kPf".
std::string stub_symbol(const std::string& kernel);
// Without the stub's prefix. The name alone has no scope and no parameters.
std::string readable_signature(const std::string& symbol);
std::string name_alone(const std::string& symbol);

}  // namespace wavekiln::cc
