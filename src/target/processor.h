// What each AMD processor has. This is the only place that tells processors apart by name; the
// rest of the project asks for a feature.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace wavekiln {

struct Processor {
  std::string_view name;
  std::uint8_t elf_machine = 0;  // The low byte of e_flags.
  std::string_view generic;      // The generic target whose code also runs here, if any.
  bool is_emulated = false;

  unsigned major = 0, minor = 0, stepping = 0;
  bool has_xnack = false;
  bool has_sramecc = false;
  bool has_wave32 = false;

  [[nodiscard]] bool is_generic() const { return name.ends_with("-generic"); }

  // Every ROCm since 4.1 loads version 4. Generic targets exist only in version 6.
  [[nodiscard]] int oldest_code_object_version() const { return is_generic() ? 6 : 4; }
};

std::span<const Processor> all_processors();

// Also takes LLVM's other names, such as "fiji". Null if there is none.
const Processor* find_processor(std::string_view name);
const Processor* find_processor_by_elf_machine(std::uint8_t machine);

// What the emulator calls itself until it has seen any code.
const Processor& default_emulated_processor();

}  // namespace wavekiln
