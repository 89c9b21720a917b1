#include "emu/memory/shared_pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/text.h"
#include "support/try.h"

namespace wavekiln::emu {
namespace {

Diagnostic no_room(std::uint64_t size) {
  return {Status::out_of_memory, "out-of-memory",
          cat("cannot share ", count_of(size, "byte"), ": ", errno_text()),
          "free memory, or raise the limit on open files"};
}

Diagnostic stale_handle() {
  return {Status::invalid_argument, "bad-shared-handle", "the handle names no shared memory",
          "keep the memory, and the process that shares it, until others have opened it"};
}

}  // namespace

Result<SharedPages> SharedPages::of_file(Descriptor file) {
  struct stat facts{};
  // Only a file in memory has seals.
  if (fcntl(file.get(), F_GET_SEALS) < 0 || fstat(file.get(), &facts) != 0) return stale_handle();
  SharedPages pages;
  pages.file_ = std::move(file);
  pages.size_ = facts.st_size;
  pages.inode_ = facts.st_ino;
  return pages;
}

Result<SharedPages> SharedPages::create(std::uint64_t size) {
  Descriptor file = TRY(file_in_memory(""));
  if (ftruncate(file.get(), static_cast<off_t>(size)) != 0) return no_room(size);
  return of_file(std::move(file));
}

Result<SharedPages> SharedPages::take_over(std::uint64_t base, std::uint64_t size) {
  size = align_up(size, page_bytes);
  SharedPages pages = TRY(of_file(TRY(file_in_memory(as_text({pointer_to(base), size})))));
  TRY(pages.show_at(base, 0, size));
  return pages;
}

Result<SharedPages> SharedPages::open(int descriptor) {
  return of_file(Descriptor(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)));
}

Result<SharedPages> SharedPages::open(const Ticket& ticket) {
  const std::string path = cat("/proc/", ticket.process, "/fd/", ticket.descriptor);
  struct stat facts{};
  if (stat(path.c_str(), &facts) != 0 || facts.st_ino != ticket.inode) return stale_handle();
  return of_file(Descriptor(::open(path.c_str(), O_RDWR | O_CLOEXEC)));
}

SharedPages::Ticket SharedPages::ticket() const { return {getpid(), file_.get(), inode_}; }

int SharedPages::export_descriptor() const { return fcntl(file_.get(), F_DUPFD_CLOEXEC, 0); }

Result<> SharedPages::show_at(std::uint64_t address, std::uint64_t offset,
                              std::uint64_t size) const {
  const void* shown = mmap(pointer_to(address), size, PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_FIXED, file_.get(), static_cast<off_t>(offset));
  return shown != MAP_FAILED ? Result<>() : no_room(size);
}

}  // namespace wavekiln::emu
