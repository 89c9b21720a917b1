#include "formats/target/processor.h"

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/TargetParser/TargetParser.h>

#include <algorithm>
#include <vector>

namespace wavekiln {
namespace {

using namespace llvm::ELF;

struct Row {
  std::string_view name;
  std::uint8_t elf_machine;
  std::string_view generic{};
  Family family = Family::other;
};

using enum Family;

// Only what LLVM's public target parser does not say.
constexpr Row rows[] = {
    {"gfx600", EF_AMDGPU_MACH_AMDGCN_GFX600},
    {"gfx601", EF_AMDGPU_MACH_AMDGCN_GFX601},
    {"gfx602", EF_AMDGPU_MACH_AMDGCN_GFX602},
    {"gfx700", EF_AMDGPU_MACH_AMDGCN_GFX700},
    {"gfx701", EF_AMDGPU_MACH_AMDGCN_GFX701},
    {"gfx702", EF_AMDGPU_MACH_AMDGCN_GFX702},
    {"gfx703", EF_AMDGPU_MACH_AMDGCN_GFX703},
    {"gfx704", EF_AMDGPU_MACH_AMDGCN_GFX704},
    {"gfx705", EF_AMDGPU_MACH_AMDGCN_GFX705},
    {"gfx801", EF_AMDGPU_MACH_AMDGCN_GFX801, "", gcn3},
    {"gfx802", EF_AMDGPU_MACH_AMDGCN_GFX802, "", gcn3},
    {"gfx803", EF_AMDGPU_MACH_AMDGCN_GFX803, "", gcn3},
    {"gfx805", EF_AMDGPU_MACH_AMDGCN_GFX805, "", gcn3},
    {"gfx810", EF_AMDGPU_MACH_AMDGCN_GFX810, "", gcn3},
    {"gfx900", EF_AMDGPU_MACH_AMDGCN_GFX900, "gfx9-generic", gcn5},
    {"gfx902", EF_AMDGPU_MACH_AMDGCN_GFX902, "gfx9-generic", gcn5},
    {"gfx904", EF_AMDGPU_MACH_AMDGCN_GFX904, "gfx9-generic", gcn5},
    {"gfx906", EF_AMDGPU_MACH_AMDGCN_GFX906, "gfx9-generic", gcn5},
    {"gfx909", EF_AMDGPU_MACH_AMDGCN_GFX909, "gfx9-generic", gcn5},
    {"gfx90c", EF_AMDGPU_MACH_AMDGCN_GFX90C, "gfx9-generic", gcn5},
    {"gfx908", EF_AMDGPU_MACH_AMDGCN_GFX908, "", cdna1},
    {"gfx90a", EF_AMDGPU_MACH_AMDGCN_GFX90A, "", cdna2},
    {"gfx942", EF_AMDGPU_MACH_AMDGCN_GFX942, "gfx9-4-generic", cdna3},
    {"gfx950", EF_AMDGPU_MACH_AMDGCN_GFX950, "gfx9-4-generic", cdna4},
    {"gfx1010", EF_AMDGPU_MACH_AMDGCN_GFX1010, "gfx10-1-generic", rdna1},
    {"gfx1011", EF_AMDGPU_MACH_AMDGCN_GFX1011, "gfx10-1-generic", rdna1},
    {"gfx1012", EF_AMDGPU_MACH_AMDGCN_GFX1012, "gfx10-1-generic", rdna1},
    {"gfx1013", EF_AMDGPU_MACH_AMDGCN_GFX1013, "gfx10-1-generic", rdna1},
    {"gfx1030", EF_AMDGPU_MACH_AMDGCN_GFX1030, "gfx10-3-generic", rdna2},
    {"gfx1031", EF_AMDGPU_MACH_AMDGCN_GFX1031, "gfx10-3-generic", rdna2},
    {"gfx1032", EF_AMDGPU_MACH_AMDGCN_GFX1032, "gfx10-3-generic", rdna2},
    {"gfx1033", EF_AMDGPU_MACH_AMDGCN_GFX1033, "gfx10-3-generic", rdna2},
    {"gfx1034", EF_AMDGPU_MACH_AMDGCN_GFX1034, "gfx10-3-generic", rdna2},
    {"gfx1035", EF_AMDGPU_MACH_AMDGCN_GFX1035, "gfx10-3-generic", rdna2},
    {"gfx1036", EF_AMDGPU_MACH_AMDGCN_GFX1036, "gfx10-3-generic", rdna2},
    {"gfx1100", EF_AMDGPU_MACH_AMDGCN_GFX1100, "gfx11-generic", rdna3},
    {"gfx1101", EF_AMDGPU_MACH_AMDGCN_GFX1101, "gfx11-generic", rdna3},
    {"gfx1102", EF_AMDGPU_MACH_AMDGCN_GFX1102, "gfx11-generic", rdna3},
    {"gfx1103", EF_AMDGPU_MACH_AMDGCN_GFX1103, "gfx11-generic", rdna3},
    {"gfx1150", EF_AMDGPU_MACH_AMDGCN_GFX1150, "gfx11-generic", rdna3},
    {"gfx1151", EF_AMDGPU_MACH_AMDGCN_GFX1151, "gfx11-generic", rdna3},
    {"gfx1152", EF_AMDGPU_MACH_AMDGCN_GFX1152, "gfx11-generic", rdna3},
    {"gfx1153", EF_AMDGPU_MACH_AMDGCN_GFX1153, "gfx11-generic", rdna3},
    {"gfx1200", EF_AMDGPU_MACH_AMDGCN_GFX1200, "gfx12-generic", rdna4},
    {"gfx1201", EF_AMDGPU_MACH_AMDGCN_GFX1201, "gfx12-generic", rdna4},
    {"gfx1250", EF_AMDGPU_MACH_AMDGCN_GFX1250, "", cdna5},
    {"gfx1251", EF_AMDGPU_MACH_AMDGCN_GFX1251, "", cdna5},
    {"gfx9-generic", EF_AMDGPU_MACH_AMDGCN_GFX9_GENERIC},
    {"gfx9-4-generic", EF_AMDGPU_MACH_AMDGCN_GFX9_4_GENERIC},
    {"gfx10-1-generic", EF_AMDGPU_MACH_AMDGCN_GFX10_1_GENERIC},
    {"gfx10-3-generic", EF_AMDGPU_MACH_AMDGCN_GFX10_3_GENERIC},
    {"gfx11-generic", EF_AMDGPU_MACH_AMDGCN_GFX11_GENERIC},
    {"gfx12-generic", EF_AMDGPU_MACH_AMDGCN_GFX12_GENERIC},
};

Processor describe(const Row& row) {
  namespace amdgpu = llvm::AMDGPU;
  const unsigned features = amdgpu::getArchAttrAMDGCN(amdgpu::parseArchAMDGCN(row.name));
  const amdgpu::IsaVersion version = amdgpu::getIsaVersion(row.name);
  return {.name = row.name,
          .elf_machine = row.elf_machine,
          .generic = row.generic,
          .family = row.family,
          .major = version.Major,
          .minor = version.Minor,
          .stepping = version.Stepping,
          .has_xnack = (features & amdgpu::FEATURE_XNACK) != 0,
          .has_sramecc = (features & amdgpu::FEATURE_SRAMECC) != 0,
          .has_wave32 = (features & amdgpu::FEATURE_WAVE32) != 0};
}

const Processor* find_by(const auto& value, auto field) {
  const auto found = std::ranges::find(all_processors(), value, field);
  return found != all_processors().end() ? &*found : nullptr;
}

// Files of ROCm 5.5 to 6.3 have code for these, so they can be read though not built for.
const Processor* find_retired(std::uint8_t machine) {
  const auto retired = [](std::string_view name, std::uint8_t number) {
    Processor processor = *find_processor("gfx942");
    processor.name = name;
    processor.elf_machine = number;
    processor.generic = {};
    processor.family = other;
    return processor;
  };
  static const std::array processors{retired("gfx940", 0x40), retired("gfx941", 0x4b)};
  const auto* found = std::ranges::find(processors, machine, &Processor::elf_machine);
  return found != processors.end() ? found : nullptr;
}

// With half as many VGPRs again as the rest of their generation.
bool has_more_vgprs(const Processor& processor) {
  constexpr std::string_view names[] = {"gfx1100", "gfx1101", "gfx1151", "gfx1200", "gfx1201"};
  return std::ranges::count(names, processor.name) != 0;
}

}  // namespace

const Processor& Processor::in_llvm() const {
  return find_retired(elf_machine) != nullptr ? *find_processor("gfx942") : *this;
}

unsigned Processor::vgpr_granule(bool wave32) const {
  if (has_unified_registers()) return 8;
  return (has_vgpr_banks() ? 8 : 4) * (wave32 ? 2 : 1);
}

unsigned Processor::vgpr_allocation(bool wave32) const {
  if (isa_version() < 10300) return vgpr_granule(wave32);
  return (has_more_vgprs(*this) ? 12 : 8) * (wave32 ? 2 : 1);
}

unsigned Processor::vgprs_per_simd(bool wave32) const {
  if (major < 10) return has_unified_registers() ? 512 : 256;
  return (has_more_vgprs(*this) ? 768 : 512) * (wave32 ? 2 : 1);
}

unsigned Processor::waves_per_simd() const {
  if (major < 10) return has_unified_registers() ? 8 : 10;
  return isa_version() < 10300 ? 20 : 16;
}

unsigned Processor::shared_lds_bytes() const {
  return has_workgroup_processor_mode() ? 128 << 10 : workgroup_lds_bytes();
}

// As LLVM's getMaxWaveScratchSize has it.
unsigned Processor::max_scratch_per_wave() const {
  if (major >= 12) return 256 * ((1 << 18) - 1);
  return major == 11 ? 256 * ((1 << 15) - 1) : 1024 * ((1 << 13) - 1);
}

// As clr's GetMaxStackSize has it, which holds 64 bytes back for the compiler.
unsigned Processor::max_stack_bytes() const {
  const unsigned size_bits = major >= 12 ? 18 : 15;
  return 256 * ((1U << size_bits) - 1) / (has_wave32 ? 32 : 64) - 64;
}

std::span<const Processor> all_processors() {
  static const auto processors = [] {
    std::array<Processor, std::size(rows)> described;
    std::ranges::transform(rows, described.begin(), describe);
    return described;
  }();
  return processors;
}

const Processor* find_processor(std::string_view name) {
  const std::string_view canonical =
      llvm::AMDGPU::getArchNameAMDGCN(llvm::AMDGPU::parseArchAMDGCN(name));
  return find_by(canonical, &Processor::name);
}

const Processor* find_processor_by_elf_machine(std::uint8_t machine) {
  const Processor* processor = find_by(machine, &Processor::elf_machine);
  return processor != nullptr ? processor : find_retired(machine);
}

const Processor& default_emulated_processor() { return *find_processor("gfx906"); }

}  // namespace wavekiln
