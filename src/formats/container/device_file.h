// Any file that holds device code, seen as a list of images. An image is what HIP is handed in one
// call: a bundle, compressed or not, or a bare code object.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/container/bundle.h"
#include "formats/container/compression.h"
#include "formats/container/host_file.h"
#include "support/mapped_file.h"

namespace wavekiln {

struct Image {
  ByteView bytes;
  std::size_t number = 0;  // Its place among the file's images.
  std::string member;      // Of an archive.
  std::string name;        // For diagnostics.
  // For code in a kpack archive, which has no bytes here: makes a bundle of it.
  std::function<Result<Bytes>()> fetch;
};

// An image with its entries at hand. A bare code object is one entry with no label.
struct OpenImage {
  std::optional<Compression> compression;
  std::vector<LabelledEntry> entries;
  ByteView plain;
  std::shared_ptr<const Bytes> expanded;

  static Result<OpenImage> open(const Image& image);

  [[nodiscard]] bool is_bundle() const { return wavekiln::is_bundle(plain); }
  // An image of the same kind that holds these instead. It may refer to them and to this.
  [[nodiscard]] Result<Patchwork> with(std::span<const LabelledEntry> new_entries) const;
};

class DeviceFile {
 public:
  // Tells the kind of file from its contents. Fails if it has no device code.
  static Result<DeviceFile> open(const std::string& path);
  // For one that was just built. `path` is its source's.
  static Result<DeviceFile> holding(Bytes bytes, const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  // "code-object", "bundle", "kpack", "host-object", "archive", "shared-library" or "executable".
  [[nodiscard]] std::string_view kind() const;
  [[nodiscard]] std::span<const Image> images() const { return images_; }
  // The file itself, or the members of an archive, as far as they are host code with bundles.
  [[nodiscard]] std::vector<const HostFile*> hosts() const;
  // For those who read every image of a large file.
  void release(const Image& image) const {
    if (!image.fetch) file_.release(image.bytes);
  }

  // The same file with some images, given by number, replaced.
  [[nodiscard]] Result<Patchwork> with(const std::map<std::size_t, Patchwork>& images) const;

 private:
  // The whole file, or one member of an archive.
  struct Part {
    std::uint64_t header_offset = 0;
    std::size_t first_image = 0;
    std::optional<HostFile> host;
  };

  DeviceFile(std::string path, MappedFile file) : path_(std::move(path)), file_(std::move(file)) {}
  static Result<DeviceFile> read(DeviceFile file);
  Result<> add_kpack();
  Result<> add_part(ByteView bytes, const std::string& member, std::uint64_t header_offset);
  [[nodiscard]] Diagnostic no_device_code() const;

  std::string path_;
  MappedFile file_;
  std::vector<Part> parts_;
  std::vector<Image> images_;
  std::shared_ptr<const Kpack> kpack_;  // If the file is one. Each key is an image's member.
  std::shared_ptr<KpackFinder> finder_ = std::make_shared<KpackFinder>();
};

}  // namespace wavekiln
