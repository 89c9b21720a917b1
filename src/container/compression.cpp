#include "container/compression.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MD5.h>
#include <zlib.h>
#include <zstd.h>

#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

constexpr std::uint16_t zlib_method = 0;
constexpr std::uint16_t zstd_method = 1;
constexpr std::size_t longest_header = 32;

Diagnostic damaged(std::string_view name, std::string_view reason) {
  return {Status::invalid_image, "not-a-code-object",
          cat(name, " is a compressed bundle that cannot be read: ", reason),
          "check that it was copied whole, or build it again without compression"};
}

bool expand_zlib(ByteView from, Bytes& into) {
  uLongf size = into.size();
  return uncompress(reinterpret_cast<Bytef*>(into.data()), &size,
                    reinterpret_cast<const Bytef*>(from.data()), from.size()) == Z_OK &&
         size == into.size();
}

bool expand_zstd(ByteView from, Bytes& into) {
  const std::size_t frame = ZSTD_findFrameCompressedSize(from.data(), from.size());
  return ZSTD_isError(frame) == 0 &&
         ZSTD_decompress(into.data(), into.size(), from.data(), frame) == into.size();
}

}  // namespace

Result<CompressedHeader> read_compressed_header(ByteView bytes, std::string_view name) {
  if (bytes.size() < longest_header) return damaged(name, "it is cut short");
  const auto narrow = [&](std::size_t at) { return load<std::uint32_t>(&bytes[at]); };
  const auto wide = [&](std::size_t at) { return load<std::uint64_t>(&bytes[at]); };
  const auto method = load<std::uint16_t>(&bytes[6]);
  switch (const auto version = load<std::uint16_t>(&bytes[4])) {
    case 1: return CompressedHeader{method, 20, std::nullopt, narrow(8)};
    case 2: return CompressedHeader{method, 24, narrow(8), narrow(12)};
    case 3: return CompressedHeader{method, 32, wide(8), wide(16)};
    default: return damaged(name, cat("its header has the unknown version ", version));
  }
}

Bytes compress_bundle(ByteView bundle) {
  constexpr std::size_t header_bytes = 24;
  Bytes stream(ZSTD_compressBound(bundle.size()));
  stream.resize(ZSTD_compress(stream.data(), stream.size(), bundle.data(), bundle.size(),
                              ZSTD_CLEVEL_DEFAULT));
  Bytes compressed = to_bytes(as_bytes("CCOB"));
  append_value(compressed, std::array<std::uint16_t, 2>{2, zstd_method});
  append_value<std::uint32_t>(compressed, header_bytes + stream.size());
  append_value<std::uint32_t>(compressed, bundle.size());
  append_value(compressed, llvm::MD5::hash(llvm::arrayRefFromStringRef(as_text(bundle))).low());
  append(compressed, stream);
  return compressed;
}

Result<Bytes> expand_bundle(ByteView bytes, std::string_view name) {
  const CompressedHeader header = TRY(read_compressed_header(bytes, name));
  if (header.method != zlib_method && header.method != zstd_method) {
    return damaged(name, cat("it uses the unknown method ", header.method));
  }
  if (header.expanded_bytes > max_input_bytes) {
    return damaged(name, "it would expand past the limit of 4 GiB");
  }
  Bytes expanded(header.expanded_bytes);
  const auto expand = header.method == zlib_method ? expand_zlib : expand_zstd;
  if (!expand(bytes.subspan(header.header_bytes), expanded)) {
    return damaged(name, "its data is damaged or cut short");
  }
  return expanded;
}

}  // namespace wavekiln
