#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "emu/loader/loaded_images.h"
#include "emu/memory/device_memory.h"
#include "formats/object/code_object.h"
#include "formats/object/line_table.h"
#include "formats/target/target_id.h"
#include "isa/banks.h"
#include "isa/effects.h"

namespace wavekiln::emu {

// A code object laid out in device memory, with its relocations applied. Addresses here are those
// of the ELF file; adding base() gives device addresses.
class Image {
 public:
  // The object must have passed the loader's rules, and must outlive the image.
  static Result<std::unique_ptr<Image>> load(const CodeObject& object, const TargetId& device,
                                             const DeviceMemory& memory, LoadedImages& neighbours);

  Image(const CodeObject& object, const TargetId& device,
        std::unique_ptr<AddressSpace::Claim> pages, LoadedImages& neighbours);
  ~Image();

  [[nodiscard]] const CodeObject& object() const { return object_; }
  [[nodiscard]] const TargetId& device() const { return device_; }
  [[nodiscard]] const Processor& processor() const { return *device_.processor; }
  [[nodiscard]] const LoadedImages& neighbours() const { return neighbours_; }
  [[nodiscard]] std::uint64_t base() const { return pages_->base(); }
  [[nodiscard]] std::uint64_t size() const { return size_; }

  // From there to the end of the code. Empty if no instruction could start there.
  [[nodiscard]] ByteView code_at(std::uint64_t address) const;
  [[nodiscard]] std::optional<isa::Instruction> decode(std::uint64_t address, bool is_wave32) const;
  [[nodiscard]] isa::Effects effects(std::uint64_t address, bool is_wave32, isa::Banks banks) const;
  [[nodiscard]] std::string text(std::uint64_t address, bool is_wave32) const;
  // "'saxpy'+0x54: global_load_dword v4, v[2:3], off".
  [[nodiscard]] std::string describe(std::uint64_t address, bool is_wave32) const;
  [[nodiscard]] SourceLocation source_of(std::uint64_t address) const;

 private:
  isa::Decoder& decoder(bool is_wave32) const;

  const CodeObject& object_;
  TargetId device_;
  std::unique_ptr<AddressSpace::Claim> pages_;
  std::uint64_t size_;
  LoadedImages& neighbours_;
  mutable std::mutex mutex_;
  mutable std::array<std::optional<isa::Decoder>, 2> decoders_;  // For each wave size.
  mutable std::optional<LineTable> lines_;
};

}  // namespace wavekiln::emu
