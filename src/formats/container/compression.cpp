#include "formats/container/compression.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MD5.h>
#include <zlib.h>
#include <zstd.h>

#include "support/damage.h"
#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using enum Compression::Method;

constexpr std::size_t longest_header = 32;

Diagnostic unreadable(std::string_view name, std::string_view reason) {
  return damaged_file(cat(name, " is a compressed bundle that cannot be read: ", reason));
}

// These two give the length of the stream, or 0 if it is damaged.

std::size_t expand_zlib(ByteView from, Bytes& into) {
  uLongf size = into.size();
  uLong used = from.size();
  const int status = uncompress2(reinterpret_cast<Bytef*>(into.data()), &size,
                                 reinterpret_cast<const Bytef*>(from.data()), &used);
  return status == Z_OK && size == into.size() ? used : 0;
}

std::size_t expand_zstd(ByteView from, Bytes& into) {
  const std::size_t frame = ZSTD_findFrameCompressedSize(from.data(), from.size());
  if (ZSTD_isError(frame) != 0) return 0;
  return ZSTD_decompress(into.data(), into.size(), from.data(), frame) == into.size() ? frame : 0;
}

Bytes zlib_stream(ByteView from) {
  Bytes stream(compressBound(from.size()));
  uLongf size = stream.size();
  if (compress(reinterpret_cast<Bytef*>(stream.data()), &size,
               reinterpret_cast<const Bytef*>(from.data()), from.size()) != Z_OK) {
    throw std::bad_alloc();
  }
  stream.resize(size);
  return stream;
}

// Gives how many of the bytes it took.
Result<std::uint64_t> expand_into(Bytes& expanded, ByteView bytes, std::string_view name) {
  const CompressedHeader header = TRY(read_compressed_header(bytes, name));
  if (header.expanded_bytes > max_input_bytes) {
    return unreadable(name, "it would expand past the limit of 4 GiB");
  }
  const ByteView stream = bytes.subspan(header.header_bytes);
  if (header.expanded_bytes >
      (header.compression.method == zlib ? most_in_zlib(stream) : most_in_zstd(stream)))
    return unreadable(name, "its data is damaged or cut short");
  expanded.resize(header.expanded_bytes);
  const auto expand = header.compression.method == zlib ? expand_zlib : expand_zstd;
  const std::size_t used = expand(stream, expanded);
  if (used == 0) return unreadable(name, "its data is damaged or cut short");
  return header.header_bytes + used;
}

}  // namespace

Bytes zstd_frame(ByteView from) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  // The entries for two targets are much alike, and far apart.
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_enableLongDistanceMatching, 1);
  Bytes stream(ZSTD_compressBound(from.size()));
  const std::size_t size =
      ZSTD_compress2(context.get(), stream.data(), stream.size(), from.data(), from.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  stream.resize(size);
  return stream;
}

std::uint64_t most_in_zstd(ByteView stream) {
  const std::uint64_t stated = ZSTD_getFrameContentSize(stream.data(), stream.size());
  return stated == ZSTD_CONTENTSIZE_ERROR ? 0 : std::min(stated, stream.size() * 32768);
}

Result<CompressedHeader> read_compressed_header(ByteView bytes, std::string_view name) {
  if (bytes.size() < longest_header) return unreadable(name, "it is cut short");
  const auto narrow = [&](std::size_t at) { return load<std::uint32_t>(&bytes[at]); };
  const auto wide = [&](std::size_t at) { return load<std::uint64_t>(&bytes[at]); };
  const auto compression = load<Compression>(&bytes[4]);
  if (compression.method != zlib && compression.method != zstd)
    return unreadable(name,
                      cat("it uses the unknown method ", static_cast<int>(compression.method)));
  switch (compression.version) {
    case 1: return CompressedHeader{compression, 20, std::nullopt, narrow(8)};
    case 2: return CompressedHeader{compression, 24, narrow(8), narrow(12)};
    case 3: return CompressedHeader{compression, 32, wide(8), wide(16)};
    default:
      return unreadable(name, cat("its header has the unknown version ", compression.version));
  }
}

Bytes compress_bundle(ByteView bundle, Compression compression) {
  const Bytes stream = compression.method == zlib ? zlib_stream(bundle) : zstd_frame(bundle);
  Bytes compressed = to_bytes(as_bytes("CCOB"));
  append_value(compressed, compression);
  if (compression.version == 3) {
    append_value(compressed, std::array<std::uint64_t, 2>{32 + stream.size(), bundle.size()});
  } else {
    if (compression.version == 2) append_value<std::uint32_t>(compressed, 24 + stream.size());
    append_value<std::uint32_t>(compressed, bundle.size());
  }
  append_value(compressed, llvm::MD5::hash(llvm::arrayRefFromStringRef(as_text(bundle))).low());
  append(compressed, stream);
  return compressed;
}

Result<std::uint64_t> compressed_bundle_size(ByteView bytes, std::string_view name) {
  const CompressedHeader header = TRY(read_compressed_header(bytes, name));
  if (!header.total_bytes) {
    Bytes expanded;
    return expand_into(expanded, bytes, name);
  }
  if (*header.total_bytes < longest_header || *header.total_bytes > bytes.size())
    return unreadable(name, "it is cut short");
  return *header.total_bytes;
}

Result<Bytes> expand_bundle(ByteView bytes, std::string_view name) {
  Bytes expanded;
  TRY(expand_into(expanded, bytes, name));
  return expanded;
}

}  // namespace wavekiln
