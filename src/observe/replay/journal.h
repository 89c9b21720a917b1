// What it takes to run a launch again: the bytes that it has overwritten, and the host's answers to
// its calls, such as those of printf and malloc, which must not be made twice.
#pragma once

#include <map>

#include "emu/dispatch/launch.h"
#include "observe/footprint.h"

namespace wavekiln::observe {

class Journal {
 public:
  Journal(const DeviceMemory& memory, const Launch& launch);

  // Before the data moves.
  void note_store(const Wave& wave, const Footprint& footprint);
  // In place of the handler, and with its result.
  bool call_host(const InterruptHandler& handler);
  // Puts memory back as the launch found it.
  void undo();

  // False once a host call was left to another thread, whose answer came at its own time.
  [[nodiscard]] bool is_complete() const { return is_complete_; }

 private:
  using PageBytes = std::array<std::byte, page_bytes>;

  // The rest of a page may be the host's, so only the bytes that were written are put back.
  struct Page {
    PageBytes old;
    std::array<u64, page_bytes / 64> is_saved{};
  };

  struct Answer {
    std::vector<std::pair<u64, std::byte>> changes;
    bool has_freed = false;
  };

  void save(u64 address, u64 size);

  Region hostcall_buffer_;
  std::map<u64, Page> pages_;
  std::pair<const u64, Page>* latest_ = nullptr;
  std::vector<Answer> answers_;
  std::size_t calls_ = 0;
  bool is_complete_ = true;
};

}  // namespace wavekiln::observe
