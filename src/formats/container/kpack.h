// A kpack archive holds the code objects that were taken out of some libraries, for a few targets.
// It is "KPAK", a 32-bit version and the 64-bit offset of a MessagePack table at its end. The table
// gives each object's *ordinal* by a key, such as "lib/libfoo.so#0", and by its target. The objects
// are stored as they are, or as a counted row of zstd frames that each follow their length.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/container/bundle.h"
#include "support/mapped_file.h"

namespace wavekiln {

inline bool is_kpack(ByteView bytes) { return as_text(bytes).starts_with("KPAK"); }

class Kpack {
 public:
  struct Entry {
    std::string target;
    std::size_t ordinal = 0;
  };
  using Table = std::map<std::string, std::vector<Entry>>;

  static Result<Kpack> read(MappedFile file, std::string name);

  [[nodiscard]] const Table& table() const { return table_; }
  [[nodiscard]] Result<Bytes> object(const Entry& entry) const;
  // The same archive, with the objects of these bundles under their keys.
  [[nodiscard]] Result<Bytes> with(const std::map<std::string, Bytes>& bundles) const;

 private:
  Kpack(MappedFile file, std::string name) : file_(std::move(file)), name_(std::move(name)) {}
  [[nodiscard]] Diagnostic damaged(std::string_view reason) const;
  Result<> read_table();
  Result<> find_frames(std::uint64_t offset, std::uint64_t size);

  MappedFile file_;
  std::string name_;
  ByteView packed_table_;
  Table table_;
  bool is_compressed_ = false;
  std::vector<ByteView> stored_;  // By ordinal.
};

struct KpackObject {
  const Kpack* archive;
  const Kpack::Entry* entry;
};

// A plain bundle of them. HIP takes the first entry that fits, so the narrowest targets come first.
Result<Bytes> bundle_of(std::span<const KpackObject> objects);

}  // namespace wavekiln
