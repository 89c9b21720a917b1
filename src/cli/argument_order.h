// Matches the arguments of `launch` with a kernel's parameters.
#pragma once

#include "cli/kernel_argument.h"
#include "wavekiln/runtime.h"

namespace wavekiln::cli {

// As parse_kernel_argument, but it may start with "NAME=".
Result<KernelArgument> parse_named_argument(const std::string& text, unsigned seed);

// The parameter with that name, or with that number. SIZE_MAX if it is neither a name nor a number.
std::size_t parameter_index(const KernelInfo& kernel, const std::string& key);

// The arguments as the kernel lays them out.
struct ArgumentBlock {
  std::string bytes;
  bool has_valid_pointers = false;  // An address from another process means nothing here.
};

// Arguments with no names are in order already. Otherwise each parameter that is not named gets its
// bytes from `block`, or zeros if it is padding.
Result<std::vector<KernelArgument>> in_order_of(const KernelInfo& kernel,
                                                std::vector<KernelArgument> given,
                                                const std::optional<ArgumentBlock>& block);

}  // namespace wavekiln::cli
