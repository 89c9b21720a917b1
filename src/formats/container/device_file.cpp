#include "formats/container/device_file.h"

#include <algorithm>

#include "formats/container/archive.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using namespace llvm::ELF;

bool is_image(ByteView bytes) {
  return is_bundle(bytes) || is_compressed_bundle(bytes) ||
         (is_elf(bytes) && bytes.size() >= sizeof(Elf64_Ehdr) &&
          load<Elf64_Ehdr>(bytes.data()).e_machine == EM_AMDGPU);
}

// The old layout, if every entry is the size it was.
std::optional<Patchwork> overwrite_entries(const OpenImage& image,
                                           std::span<const LabelledEntry> entries) {
  const auto size = [](const LabelledEntry& entry) { return entry.contents.size(); };
  if (!std::ranges::equal(image.entries, entries, {}, size, size)) return std::nullopt;
  Patchwork result(image.plain);
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const ByteView old = image.entries[index].contents;
    result.replace(old.data() - image.plain.data(), old.size(), Patchwork(entries[index].contents));
  }
  return result;
}

}  // namespace

Result<OpenImage> OpenImage::open(const Image& image) {
  OpenImage opened{.plain = image.bytes};
  if (image.fetch) {
    opened.expanded = std::make_shared<const Bytes>(TRY(image.fetch()));
    opened.plain = *opened.expanded;
  } else if (is_compressed_bundle(image.bytes)) {
    opened.compression = TRY(read_compressed_header(image.bytes, image.name)).compression;
    opened.expanded = std::make_shared<const Bytes>(TRY(expand_bundle(image.bytes, image.name)));
    opened.plain = *opened.expanded;
  }
  opened.entries = opened.is_bundle() ? TRY(read_every_entry(opened.plain, image.name))
                                      : std::vector<LabelledEntry>{{"", opened.plain}};
  return opened;
}

Result<Patchwork> OpenImage::with(std::span<const LabelledEntry> new_entries) const {
  std::optional<Patchwork> result = overwrite_entries(*this, new_entries);
  if (!result)
    result = is_bundle() ? TRY(lay_out_bundle(new_entries)) : Patchwork(new_entries[0].contents);
  if (expanded) result->keep(expanded);
  return compression ? Patchwork::owning(compress_bundle(result->joined(), *compression)) : *result;
}

Result<DeviceFile> DeviceFile::open(const std::string& path) {
  return read({path, TRY(MappedFile::open(path))});
}

Result<DeviceFile> DeviceFile::holding(Bytes bytes, const std::string& path) {
  return read({path, MappedFile::holding(std::move(bytes))});
}

Result<> DeviceFile::add_kpack() {
  kpack_ = std::make_shared<const Kpack>(TRY(Kpack::read(file_, quote(path_))));
  for (const auto& [key, entries] : kpack_->table()) {
    std::vector<KpackObject> objects;
    for (const Kpack::Entry& entry : entries) objects.push_back({kpack_.get(), &entry});
    images_.push_back(
        {.member = key, .fetch = [kept = kpack_, objects] { return bundle_of(objects); }});
  }
  parts_.emplace_back();
  return {};
}

Result<DeviceFile> DeviceFile::read(DeviceFile file) {
  const std::string& path = file.path_;
  const ByteView bytes = file.file_.bytes();
  if (is_kpack(bytes)) {
    TRY(file.add_kpack());
  } else if (is_archive(bytes)) {
    for (const ArchiveMember& member : TRY(read_archive(bytes, quote(path))))
      TRY(file.add_part(member.contents, member.name, member.header_offset));
  } else {
    TRY(file.add_part(bytes, "", 0));
  }
  if (file.images_.empty()) return file.no_device_code();
  for (Image& image : file.images_) {
    image.number = &image - file.images_.data();
    image.name =
        file.images_.size() == 1 ? quote(path) : cat("bundle ", image.number, " of ", quote(path));
  }
  return file;
}

Result<> DeviceFile::add_part(ByteView bytes, const std::string& member,
                              std::uint64_t header_offset) {
  if (is_image(bytes)) {
    parts_.push_back({header_offset, images_.size()});
    images_.push_back({.bytes = bytes, .member = member});
  } else if (is_elf(bytes)) {
    HostFile host =
        TRY(HostFile::read(bytes, quote(member.empty() ? path_ : cat(path_, '(', member, ')'))));
    const std::size_t first_image = images_.size();
    for (const HostBundle& bundle : host.bundles) {
      images_.push_back({.bytes = bundle.bytes, .member = member});
      if (!bundle.kpack) continue;
      images_.back().fetch = [finder = finder_, reference = *bundle.kpack, path = path_] {
        return finder->bundle(reference, path);
      };
    }
    parts_.push_back({header_offset, first_image, std::move(host)});
  }
  return {};
}

Diagnostic DeviceFile::no_device_code() const {
  const auto refuse = [&](std::string_view problem, std::string fix) {
    return Diagnostic{Status::invalid_image, "not-a-code-object", cat(quote(path_), problem),
                      std::move(fix)};
  };
  if (std::ranges::any_of(parts_, [](const Part& part) {
        return part.host && part.host->has_relocatable_device_code();
      })) {
    if (kind() != "host-object" && kind() != "archive") {
      return refuse(" holds its device code as OpenMP does, in .llvm.offloading",
                    "take the code objects out with `llvm-objdump --offloading`, and use those");
    }
    return refuse(
        " was compiled with -fgpu-rdc or for OpenMP, so its device code is not generated yet",
        "use the program or library that it is linked into");
  }
  if (!parts_.empty()) {
    return refuse(" holds no AMD device code",
                  "its kernels may be in a library or a file that it loads; try those");
  }
  return refuse(file_.bytes().empty()
                    ? " is empty"
                    : " is no AMD code object, bundle, object, archive, library or executable",
                "compile sources first, with `wavekiln build` or `wavekiln cc`; only `inspect`, "
                "`extract` and `check` read NVIDIA's files");
}

std::string_view DeviceFile::kind() const {
  if (kpack_) return "kpack";
  if (is_archive(file_.bytes())) return "archive";
  const std::optional<HostFile>& host = parts_.front().host;
  if (!host) return is_elf(file_.bytes()) ? "code-object" : "bundle";
  if (host->header.e_type == ET_REL) return "host-object";
  const bool is_program = host->header.e_type == ET_EXEC ||
                          std::ranges::count(host->segments, PT_INTERP, &Elf64_Phdr::p_type) != 0;
  return is_program ? "executable" : "shared-library";
}

std::vector<const HostFile*> DeviceFile::hosts() const {
  std::vector<const HostFile*> hosts;
  for (const Part& part : parts_) {
    if (part.host && !part.host->bundles.empty()) hosts.push_back(&*part.host);
  }
  return hosts;
}

Result<Patchwork> DeviceFile::with(const std::map<std::size_t, Patchwork>& images) const {
  if (images.empty()) return Patchwork(file_.bytes());
  if (kpack_) {
    std::map<std::string, Bytes> bundles;
    for (const auto& [number, bundle] : images) bundles[images_[number].member] = bundle.joined();
    return Patchwork::owning(TRY(kpack_->with(bundles)));
  }
  std::map<std::uint64_t, Patchwork> changed;
  for (const Part& part : parts_) {
    const HostFile* host = part.host ? &*part.host : nullptr;
    std::vector<std::optional<Patchwork>> own(host != nullptr ? host->bundles.size() : 1);
    const auto first = images.lower_bound(part.first_image);
    const auto last = images.lower_bound(part.first_image + own.size());
    if (first == last) continue;
    for (auto it = first; it != last; ++it) own[it->first - part.first_image] = it->second;
    changed[part.header_offset] =
        host != nullptr ? TRY(replace_bundles(*host, own)) : first->second;
  }
  if (is_archive(file_.bytes())) return replace_members(file_.bytes(), quote(path_), changed);
  return changed[0];
}

}  // namespace wavekiln
