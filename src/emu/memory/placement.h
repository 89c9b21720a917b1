// Where a device's memory goes in the host's address space.
#pragma once

#include <cstdint>

namespace wavekiln::emu {

enum class Placement : std::uint8_t {
  anywhere,
  // Far apart and never reused, so that a stray or stale pointer reaches nothing.
  apart,
  // The same, and also for arguments, so that every address is the same in every run.
  repeatable,
};

// Each has a range of its own, so that what one does never moves the memory of another.
enum class Owner : std::uint8_t {
  device_buffer,
  host_buffer,
  module,
  launch,
  running_kernel,  // Scratch, and what a kernel gets from malloc.
  program,         // Its own memory, which it has lent to a device. That is never placed.
};

enum class Gap : std::uint8_t { wide, none };

// The next address for so many bytes. All the devices of a process share one sequence.
std::uint64_t place_apart(std::uint64_t size, Owner owner, Gap gap);

}  // namespace wavekiln::emu
