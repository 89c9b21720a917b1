// The cards that the emulator can pose as. Libraries choose their kernels by these numbers.
#pragma once

#include "formats/target/target_id.h"

namespace wavekiln {

// From AMD's data sheets, as ROCm reports them.
struct Card {
  std::string_view name;  // As in "emu:mi300x". Empty for a device that is only a target.
  std::string_view product;
  std::string_view processor;
  std::uint16_t pci_id;
  unsigned compute_units;
  unsigned shader_engines;
  unsigned dies;  // Each has an L2 of its own.
  unsigned clock_mhz;
  unsigned memory_gib;  // 0 for as much as the host has.
  unsigned memory_clock_mhz;
  unsigned memory_bus_bits;
  std::array<unsigned, 3> cache_kib;  // Of one L1, one L2 and the L3.
  bool shares_host_memory = false;
};

std::span<const Card> named_cards();

// What follows "emu:" in a device's id: a card or a processor, and then any settings.
struct DeviceModel {
  Card card;
  TargetId target;  // With every setting fixed.

  static Result<DeviceModel> parse(std::string_view text);
  static DeviceModel of(const TargetId& target);

  [[nodiscard]] const Processor& processor() const { return *target.processor; }
  // As `parse` takes it.
  [[nodiscard]] std::string to_string() const;
  [[nodiscard]] std::string product() const;
  // What HIP counts: on RDNA, pairs of compute units.
  [[nodiscard]] unsigned multiprocessors() const {
    return card.compute_units / (processor().is_rdna() ? 2 : 1);
  }
  [[nodiscard]] unsigned simds_per_compute_unit() const { return processor().is_rdna() ? 2 : 4; }
  [[nodiscard]] unsigned wave_size() const { return processor().has_wave32 ? 32 : 64; }
};

}  // namespace wavekiln
