// What the process can learn about the machine it runs on.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wavekiln {

// Empty when the variable is not set.
std::string environment(const char* name);

// A path below the tree that holds the bin/ or lib/ from which this code was loaded.
std::string installed_path(std::string_view relative);

// The program or library that the address is in.
std::string file_mapped_at(const void* address);

// The cores that this process may run on.
unsigned usable_cores();

std::uint64_t physical_memory_bytes();

// Differs in a child of fork() from what it was in the parent.
unsigned fork_depth();

}  // namespace wavekiln
