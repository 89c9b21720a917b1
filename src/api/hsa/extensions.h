#pragma once

#include "api/hsa/runtime.h"

namespace wavekiln::hsa {

// One for each of HSA's extensions.
std::array<u8, 128> extension_bits();

// hsa_ven_amd_loader_1_03_pfn_t. The tables of earlier versions are starts of it.
std::span<void* const> loader_extension();
// hsa_ext_images_1_pfn_t.
std::span<void* const> image_extension();

// hsa_ext_agent_info_t.
Reply image_attribute(const Agent& agent, u32 attribute, void* out);

}  // namespace wavekiln::hsa
