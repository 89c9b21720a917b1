// What a listing has to say beyond assembly is in comments at its top, so that any assembler takes
// it:
//
//   ; wavekiln listing 1
//   ; wavekiln origin 5f3c...9a 0 prog
//   ; wavekiln section .text 0x1700 0x3980
//
// docs/editing.md describes each line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/bytes.h"
#include "wavekiln/result.h"

namespace wavekiln {

// What a listing has the assembler say if code changes size where it must not.
inline constexpr std::string_view fixed_code_complaint =
    "the code above has changed size, and a jump counts on its distances";

struct ListingHeader {
  static constexpr std::string_view first_line = "; wavekiln listing ";
  // Format 1 has labels only for the distances that compilers write. It is still written for code
  // that has no others.
  static constexpr int handwritten_format = 2;

  struct Origin {
    std::string fingerprint;  // Of the code object.
    std::size_t bundle = 0;
    std::string file;
  };
  struct Placement {
    std::string section;
    std::uint64_t address = 0;
    std::uint64_t size = 0;
  };
  // For an object whose version or processor LLVM 22 cannot write.
  struct Identity {
    int version = 0;
    std::uint32_t elf_flags = 0;
  };

  int format = 1;
  std::optional<Origin> origin;
  std::vector<Placement> placements;
  std::optional<Identity> identity;
  bool is_partial = false;
  bool is_wave64 = false;

  // Empty for assembly that is no listing.
  static Result<std::optional<ListingHeader>> read(std::string_view text, const std::string& name);
  [[nodiscard]] std::string to_string() const;
};

std::string fingerprint_of(ByteView object);

// Cuts a text before each listing but its first.
std::vector<std::string_view> split_listings(std::string_view text);

}  // namespace wavekiln
