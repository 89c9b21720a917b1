// A library whose code has gone into kpack archives has "HIPK" in its records, each with its
// number. They all point to one MessagePack map, which has the library's name in the archives and
// where those are. In a path, @GFXARCH@ stands for a target.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>

#include "formats/container/kpack.h"

namespace wavekiln {

inline constexpr std::string_view kpack_record_magic = "HIPK";

struct KpackReference {
  std::string key;  // Without the number.
  std::vector<std::string> search_paths;
  std::uint32_t number = 0;

  // The map may be followed by anything.
  static Result<KpackReference> read(ByteView map, std::uint32_t number,
                                     std::string_view holder_name);
};

// Opens each archive once. It may be used from several threads.
class KpackFinder {
 public:
  // `holder` is the file with the record. Given a processor, only code that it may run is expanded.
  Result<Bytes> bundle(const KpackReference& reference, const std::filesystem::path& holder,
                       const Processor* processor = nullptr);

 private:
  Result<const Kpack*> open(const std::filesystem::path& path);

  std::mutex mutex_;
  std::map<std::filesystem::path, Kpack> archives_;
};

}  // namespace wavekiln
