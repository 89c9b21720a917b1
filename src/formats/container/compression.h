// A compressed bundle is "CCOB", a 16-bit version and a 16-bit method (0 zlib, 1 zstd), then sizes,
// a 64-bit hash and the compressed bytes of a plain bundle. Version 1 gives only the expanded size,
// version 2 puts the total size before it, and version 3 widens both from 32 to 64 bits.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "support/bytes.h"
#include "wavekiln/result.h"

namespace wavekiln {

struct Compression {
  enum class Method : std::uint16_t { zlib, zstd };

  // The default is what every ROCm that reads compressed bundles takes.
  std::uint16_t version = 2;
  Method method = Method::zstd;

  [[nodiscard]] std::string_view method_name() const {
    return method == Method::zlib ? "zlib" : "zstd";
  }
};

struct CompressedHeader {
  Compression compression;
  std::uint64_t header_bytes = 0;
  std::optional<std::uint64_t> total_bytes;
  std::uint64_t expanded_bytes = 0;
};

// What a stream can expand to at best, so that a damaged size is refused before the memory is
// taken.
inline std::uint64_t most_in_lz4(ByteView stream) { return stream.size() * 255; }
inline std::uint64_t most_in_zlib(ByteView stream) { return stream.size() * 1032; }
std::uint64_t most_in_zstd(ByteView stream);

inline bool is_compressed_bundle(ByteView bytes) { return as_text(bytes).starts_with("CCOB"); }

Result<CompressedHeader> read_compressed_header(ByteView bytes, std::string_view name);

Bytes zstd_frame(ByteView from);

Bytes compress_bundle(ByteView bundle, Compression compression = {});

// Of the compressed bundle at the start of `bytes`.
Result<std::uint64_t> compressed_bundle_size(ByteView bytes, std::string_view name);

// Bytes after the compressed stream are ignored.
Result<Bytes> expand_bundle(ByteView bytes, std::string_view name);

}  // namespace wavekiln
