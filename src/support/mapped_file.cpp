#include "support/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

#include "support/file.h"
#include "support/try.h"

namespace wavekiln {

Result<MappedFile> MappedFile::open(const std::string& path) {
  std::error_code not_a_file;
  const std::size_t size = std::filesystem::file_size(path, not_a_file);
  if (!not_a_file) {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (start != MAP_FAILED) {
      return MappedFile(std::shared_ptr<void>(start, [size](void* at) { munmap(at, size); }),
                        {static_cast<const std::byte*>(start), size}, /*is_mapped=*/true);
    }
  }
  // A pipe or an empty file can still be read, and for anything else this says what is wrong.
  const auto contents = std::make_shared<std::string>(TRY(read_file(path)));
  return MappedFile(contents, as_bytes(*contents), /*is_mapped=*/false);
}

void MappedFile::release(ByteView part) const {
  if (!is_mapped_) return;
  const std::size_t into_page = (part.data() - bytes_.data()) % getpagesize();
  madvise(const_cast<std::byte*>(part.data() - into_page), part.size() + into_page, MADV_DONTNEED);
}

}  // namespace wavekiln
