// What each AMD processor has. This is the only place that tells processors apart by name; the
// rest of the project asks for a feature.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace wavekiln {

// The instruction sets that the emulator has. CDNA and RDNA both descend from GCN 5, but
// CDNA 5, which is gfx1250, descends from RDNA 4 and counts as an RDNA here.
enum class Family : std::uint8_t {
  other,
  gcn3,
  gcn5,
  cdna1,
  cdna2,
  cdna3,
  cdna4,
  rdna1,
  rdna2,
  rdna3,
  rdna4,
  cdna5,
};

struct Processor {
  std::string_view name;
  std::uint8_t elf_machine = 0;  // The low byte of e_flags.
  std::string_view generic;      // The generic target whose code also runs here, if any.
  Family family = Family::other;

  unsigned major = 0, minor = 0, stepping = 0;
  bool has_xnack = false;
  bool has_sramecc = false;
  bool has_wave32 = false;

  // As the device libraries number it: 9010 is gfx90a.
  [[nodiscard]] unsigned isa_version() const { return major * 1000 + minor * 100 + stepping; }
  [[nodiscard]] bool is_emulated() const { return family != Family::other; }
  [[nodiscard]] bool is_generic() const { return name.ends_with("-generic"); }

  // Every ROCm since 4.1 loads version 4. Generic targets exist only in version 6.
  [[nodiscard]] int oldest_code_object_version() const { return is_generic() ? 6 : 4; }
  // The processors that LLVM knew while it could still write version 3.
  [[nodiscard]] bool has_code_object_v3() const {
    return !is_generic() && major <= 10 && (major != 9 || minor < 4);
  }

  // Without these, code reads the bases of LDS and scratch from memory.
  [[nodiscard]] bool has_aperture_registers() const { return major >= 9; }

  // What LLVM 22 assembles its code as. It has dropped two forerunners of gfx942.
  [[nodiscard]] const Processor& in_llvm() const;
  // LLVM cannot decode GFX6 and GFX7.
  [[nodiscard]] bool has_disassembler() const { return major >= 8; }
  // Instructions name the two halves of a VGPR as registers of their own.
  [[nodiscard]] bool has_true16() const { return major >= 11; }
  [[nodiscard]] bool has_split_barriers() const { return major >= 12; }
  [[nodiscard]] bool swaps_m0_and_null() const { return major >= 11; }

  [[nodiscard]] bool has_only_wave32() const { return family == Family::cdna5; }
  // Its VGPRs are four banks of 256, and MODE says in which bank each operand is.
  [[nodiscard]] bool has_vgpr_banks() const { return family == Family::cdna5; }
  [[nodiscard]] unsigned addressable_vgprs() const { return has_vgpr_banks() ? 1024 : 256; }
  // A hardware fault makes a constant that is put in any part of MODE choose the banks too.
  [[nodiscard]] bool sets_banks_with_any_mode() const { return isa_version() == 12500; }
  [[nodiscard]] bool has_64_bit_literals() const { return family == Family::cdna5; }
  [[nodiscard]] bool has_clusters() const { return family == Family::cdna5; }
  [[nodiscard]] bool has_named_barriers() const { return family == Family::cdna5; }
  [[nodiscard]] bool has_asynchronous_copies() const { return family == Family::cdna5; }
  [[nodiscard]] bool has_workgroup_processor_mode() const {
    return major >= 10 && family != Family::cdna5;
  }

  [[nodiscard]] bool has_agprs() const { return isa_version() == 9008 || has_unified_registers(); }
  // The AGPRs are the VGPRs from the descriptor's accumulator offset on.
  [[nodiscard]] bool has_unified_registers() const {
    return isa_version() == 9010 || (major == 9 && minor >= 4);
  }
  [[nodiscard]] bool preloads_arguments() const {
    return has_unified_registers() || family == Family::cdna5;
  }
  // Code that preloads arguments starts with this many bytes that load them for older firmware.
  [[nodiscard]] unsigned preload_prologue_bytes() const {
    return has_unified_registers() ? 256 : 0;
  }
  // FLAT_SCRATCH is set before the kernel starts, and not by its first instructions.
  [[nodiscard]] bool has_architected_scratch() const {
    return major >= 11 || (major == 9 && minor >= 4);
  }
  [[nodiscard]] bool packs_workitem_ids() const { return has_unified_registers() || major >= 11; }
  [[nodiscard]] bool has_workgroup_ids_in_ttmps() const { return major >= 12; }
  // From GFX10 on, every wave has all the SGPRs.
  [[nodiscard]] bool allocates_sgprs() const { return major < 10; }
  // A hardware fault makes every kernel ask for 96.
  [[nodiscard]] bool has_fixed_sgpr_count() const {
    return isa_version() == 8002 || isa_version() == 8005;
  }

  // How many VGPRs a descriptor's count stands for, and how many are really taken at a time.
  [[nodiscard]] unsigned vgpr_granule(bool wave32 = false) const;
  [[nodiscard]] unsigned vgpr_allocation(bool wave32) const;
  [[nodiscard]] unsigned vgprs_per_simd(bool wave32 = false) const;
  [[nodiscard]] unsigned waves_per_simd() const;
  // What four SIMDs share: a compute unit, or from GFX10 on a workgroup processor.
  [[nodiscard]] unsigned shared_lds_bytes() const;
  // The most that the size field of a wave's scratch can say.
  [[nodiscard]] unsigned max_scratch_per_wave() const;
  // The most stack that ROCm gives each work-item.
  [[nodiscard]] unsigned max_stack_bytes() const;
  // The most workgroups along y or z. From GFX12 on, a wave gets 16 bits of each of these ids.
  [[nodiscard]] std::uint32_t max_grid_height() const { return major >= 12 ? 1 << 16 : UINT32_MAX; }

  // The rest hold only for emulated processors.

  [[nodiscard]] bool is_rdna() const { return family >= Family::rdna1; }
  [[nodiscard]] unsigned workgroup_lds_bytes() const {
    if (family == Family::cdna5) return 320 << 10;
    return (family == Family::cdna4 ? 160 : 64) << 10;
  }
  // A workgroup's LDS is a multiple of this.
  [[nodiscard]] unsigned lds_granule() const {
    if (family == Family::cdna4) return 1280;
    if (family == Family::cdna5) return 2048;
    return family >= Family::rdna2 ? 1024 : 512;
  }
  // Without the IEEE and DX10_CLAMP bits, a processor acts as if only the second were set.
  [[nodiscard]] bool has_ieee_mode() const { return family < Family::rdna4; }
  [[nodiscard]] bool has_dpp_row_broadcast() const { return family >= Family::cdna2; }
  // In a wave of 64, ds_permute and ds_bpermute stay within each 32 lanes.
  [[nodiscard]] bool permutes_within_halves() const { return major == 10 || major == 11; }
  // fp8 and bf8 have no infinities and no -0, unlike the OCP formats of later processors.
  [[nodiscard]] bool has_fnuz_floats() const { return family == Family::cdna3; }

  // The width of a global or scratch instruction's signed offset.
  [[nodiscard]] unsigned memory_offset_bits() const {
    if (major >= 12) return 24;
    return major == 10 ? 12 : 13;
  }
  [[nodiscard]] bool has_signed_flat_offset() const { return family >= Family::rdna4; }
  // A VGPR that is added to a base address in SGPRs.
  [[nodiscard]] bool has_signed_vgpr_offset() const { return family == Family::cdna5; }
  // A flat address in scratch says whose scratch it is.
  [[nodiscard]] bool has_global_scratch() const { return family == Family::cdna5; }
  // A buffer's size has 45 bits, and it has no format.
  [[nodiscard]] bool has_large_buffers() const { return family == Family::cdna5; }
  // Memory instructions name a scope instead of having a glc bit.
  [[nodiscard]] bool has_memory_scopes() const { return family >= Family::rdna4; }
  [[nodiscard]] bool flushes_in_memory_atomics() const { return family < Family::cdna3; }
  // Each 16-bit component of a formatted access takes a whole VGPR.
  [[nodiscard]] bool has_unpacked_d16() const { return major == 8 && minor == 0; }

  // FLAT_SCRATCH holds a size and an offset instead of an address.
  [[nodiscard]] bool has_scratch_offset() const { return family == Family::gcn3; }
  [[nodiscard]] bool limits_lds_by_m0() const { return family == Family::gcn3; }
  // v_add_u32 is what later processors call v_add_co_u32.
  [[nodiscard]] bool always_zeroes_high_half() const { return family == Family::gcn3; }
};

std::span<const Processor> all_processors();

// Also takes LLVM's other names, such as "fiji". Null if there is none.
const Processor* find_processor(std::string_view name);
const Processor* find_processor_by_elf_machine(std::uint8_t machine);

// What the emulator calls itself until it has seen any code.
const Processor& default_emulated_processor();

}  // namespace wavekiln
