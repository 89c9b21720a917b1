// Memory that can be at several addresses, and in several processes. It lives in a file in memory.
#pragma once

#include "emu/memory/device_memory.h"
#include "support/file.h"

namespace wavekiln::emu {

class SharedPages {
 public:
  // Names them to another process, for as long as this one keeps them.
  struct Ticket {
    std::int32_t process;
    std::int32_t descriptor;
    std::uint64_t inode;
  };

  static Result<SharedPages> create(std::uint64_t size);
  // Moves these pages into new shared ones, which stay at the same address. Nothing may be writing.
  static Result<SharedPages> take_over(std::uint64_t base, std::uint64_t size);
  // The descriptor stays the caller's.
  static Result<SharedPages> open(int descriptor);
  static Result<SharedPages> open(const Ticket& ticket);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] Ticket ticket() const;
  // A new one, for the program to close.
  [[nodiscard]] int export_descriptor() const;

  // In place of the pages that are there, which have to be the caller's.
  Result<> show_at(std::uint64_t address, std::uint64_t offset, std::uint64_t size) const;

 private:
  static Result<SharedPages> of_file(Descriptor file);

  Descriptor file_;
  std::uint64_t size_ = 0;
  std::uint64_t inode_ = 0;
};

}  // namespace wavekiln::emu
