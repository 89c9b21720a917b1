#pragma once

#include "api/hsa/runtime.h"

namespace wavekiln::hsa {

// One for each of HSA's extensions.
std::array<u8, 128> extension_bits();

// hsa_ven_amd_loader_1_03_pfn_t. The tables of earlier versions are starts of it.
std::span<void* const> loader_extension();

}  // namespace wavekiln::hsa
