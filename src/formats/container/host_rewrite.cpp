// Puts new bundles into a host file. Nothing that the host's code or data occupies ever moves.
//
// A bundle that fits stays where it is. In an object, one that does not makes its section be
// written again at the end of the file. In a linked file it goes into a new read-only segment after
// all the others, and its records are pointed there. The table of segments cannot grow, and `strip`
// breaks a file in which it has been moved, so the new segment takes the row of one that loading
// does not need.
#include <algorithm>
#include <set>

#include "formats/container/bundle.h"
#include "formats/container/compression.h"
#include "formats/container/host_file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using namespace llvm::ELF;

constexpr std::uint64_t bundle_alignment = 4096;
// Holds the bundles that moved, when others stayed in .hip_fatbin.
constexpr std::string_view moved_section = ".hip_fatbin.moved";
// What .hip_fatbin is called once all its bundles have left.
constexpr std::string_view vacated_section = ".wavekiln.vacated";

// It holds nothing but spans the room, so that tools which walk the section reach the next bundle.
Patchwork placeholder(std::uint64_t room) {
  const BundleRow host{host_label, room};
  Patchwork bundle = Patchwork::owning(write_bundle_table({&host, 1}));
  return bundle.size() <= room ? bundle : Patchwork();
}

bool is_all_of(const Elf64_Phdr& segment, const Elf64_Shdr& section) {
  return section.sh_addr == segment.p_vaddr && section.sh_size == segment.p_memsz;
}

class Rewriter {
 public:
  Rewriter(const HostFile& file, std::span<const std::optional<Patchwork>> bundles)
      : file_(file), bundles_(bundles), output_(file.bytes) {}

  Result<Patchwork> run() {
    std::set<std::size_t> moving;
    for (std::size_t index = 0; index < bundles_.size(); ++index) {
      if (!bundles_[index]) continue;
      const Patchwork bundle = contents_of(index);
      if (bundle.size() <= file_.bundles[index].room) {
        fill_room(index, bundle);
        trim_section(file_.bundles[index], bundle.size());
      } else {
        moving.insert(index);
      }
    }
    if (header_.e_type == ET_REL) {
      while (!moving.empty()) TRY(rewrite_section(file_.bundles[*moving.begin()].section, moving));
    } else if (!moving.empty()) {
      TRY(move_to_new_segment(moving));
    }
    write_tables();
    return output_;
  }

 private:
  [[nodiscard]] Diagnostic cannot_grow(std::string_view reason, std::string fix) const {
    return {Status::not_supported, "no-room",
            cat("the new code does not fit in ", file_.name, ", and ", reason), std::move(fix)};
  }

  [[nodiscard]] Patchwork contents_of(std::size_t index) const {
    return bundles_[index].value_or(Patchwork(file_.bundles[index].bytes));
  }

  void fill_room(std::size_t index, Patchwork contents) {
    const HostBundle& old = file_.bundles[index];
    contents.pad_to(old.room);
    output_.replace(old.offset, old.room, contents);
  }

  // clang-offload-bundler refuses a compressed bundle that anything follows, even zeros.
  void trim_section(const HostBundle& old, std::uint64_t new_size) {
    Elf64_Shdr& section = sections_[old.section];
    const bool is_last = old.offset + old.bytes.size() == section.sh_offset + section.sh_size;
    if (!is_last || !is_compressed_bundle(old.bytes) ||
        !file_.name_of(section).starts_with(fatbin_section))
      return;
    const std::uint64_t size = old.offset + new_size - section.sh_offset;
    for (Elf64_Phdr& segment : segments_) {
      if (is_all_of(segment, section)) segment.p_filesz = segment.p_memsz = size;
    }
    section.sh_size = size;
  }

  [[nodiscard]] std::set<std::size_t> bundles_in(std::size_t section) const {
    std::set<std::size_t> found;
    for (std::size_t index = 0; index < file_.bundles.size(); ++index) {
      if (file_.bundles[index].section == section) found.insert(index);
    }
    return found;
  }

  // Makes the bundles the contents of `section`, whose address is set, at the end of the file.
  Result<> append_bundles(const std::set<std::size_t>& indices, Elf64_Shdr& section) {
    section.sh_offset = align_up(output_.size(), bundle_alignment);
    for (const std::size_t index : indices) {
      const HostBundle& old = file_.bundles[index];
      const Elf64_Shdr& home = file_.sections[old.section];
      output_.pad_to(align_up(output_.size(), bundle_alignment));
      const std::uint64_t distance = (section.sh_addr + output_.size() - section.sh_offset) -
                                     (home.sh_addr + old.offset - home.sh_offset);
      if (old.pointers.empty() && distance != 0)
        return cannot_grow("no record there says where the code is", "patch the linked program");
      for (const std::uint64_t place : old.pointers)
        output_.overwrite(place, load<std::uint64_t>(&file_.bytes[place]) + distance);
      // Code from a kpack archive becomes the file's own, and the archive stays as it is.
      if (old.kpack)
        output_.replace(old.record, record_magic.size(), Patchwork(as_bytes(record_magic)));
      output_.add(contents_of(index));
    }
    section.sh_size = output_.size() - section.sh_offset;
    return {};
  }

  Result<> rewrite_section(std::size_t section, std::set<std::size_t>& moving) {
    if (file_.name_of(sections_[section]) != fatbin_section)
      return cannot_grow("it shares its section with other data", "patch the linked program");
    const std::set<std::size_t> held = bundles_in(section);
    for (const std::size_t index : held) {
      fill_room(index, {});
      moving.erase(index);
    }
    return append_bundles(held, sections_[section]);
  }

  [[nodiscard]] auto last_load() {
    return std::ranges::find(segments_.rbegin(), segments_.rend(), PT_LOAD, &Elf64_Phdr::p_type)
        .base();
  }

  // The section that an earlier patch added, which has a segment to itself.
  [[nodiscard]] std::optional<std::size_t> added_section() {
    const Elf64_Phdr& segment = last_load()[-1];
    for (const HostBundle& bundle : file_.bundles) {
      const Elf64_Shdr& section = sections_[bundle.section];
      if (is_all_of(segment, section) && file_.name_of(section).starts_with(fatbin_section)) {
        return bundle.section;
      }
    }
    return std::nullopt;
  }

  Result<> free_a_segment_row() {
    const auto find = [&](std::uint32_t type) {
      return std::ranges::find(segments_, type, &Elf64_Phdr::p_type);
    };
    auto spare = find(PT_NULL);
    // Only a program's loader looks for this one.
    if (spare == segments_.end() && find(PT_INTERP) == segments_.end() && header_.e_entry == 0)
      spare = find(PT_PHDR);
    // The first is the one that PT_GNU_PROPERTY repeats, if there is such a one.
    if (spare == segments_.end()) spare = find(PT_NOTE);
    if (spare == segments_.end())
      return cannot_grow("it has no segment to spare", "link it again with -Wl,--build-id");
    segments_.erase(spare);
    return {};
  }

  Result<> move_to_new_segment(std::set<std::size_t> moving) {
    if (last_load() == segments_.begin()) return cannot_grow("it has no segments", "link it again");
    std::size_t section = sections_.size();
    if (const auto added = added_section()) {
      section = *added;
      moving.merge(bundles_in(section));
      segments_.erase(last_load() - 1);
    } else {
      TRY(free_a_segment_row());
      const Elf64_Phdr& last = last_load()[-1];
      sections_.push_back({.sh_type = SHT_PROGBITS,
                           .sh_flags = SHF_ALLOC,
                           .sh_addr = align_up(last.p_vaddr + last.p_memsz, bundle_alignment),
                           .sh_addralign = bundle_alignment});
    }

    // Tools look for .hip_fatbin, so if it has lost every bundle, its name goes with them.
    const bool all_move = moving.size() == file_.bundles.size();
    for (const std::size_t index : moving) {
      const HostBundle& old = file_.bundles[index];
      fill_room(index, all_move ? Patchwork() : placeholder(old.room));
      if (all_move && file_.name_of(file_.sections[old.section]) == fatbin_section)
        rename(old.section, vacated_section);
    }
    rename(section, all_move ? fatbin_section : moved_section);

    Elf64_Shdr& moved = sections_[section];
    TRY(append_bundles(moving, moved));
    segments_.insert(last_load(), {PT_LOAD, PF_R, moved.sh_offset, moved.sh_addr, moved.sh_addr,
                                   moved.sh_size, moved.sh_size, bundle_alignment});
    return {};
  }

  void rename(std::size_t section, std::string_view name) {
    sections_[section].sh_name = names_.size();
    append(names_, as_bytes(cat(name, '\0')));
  }

  void write_tables() {
    Elf64_Shdr& names = sections_[file_.names_section()];
    if (names_.size() != names.sh_size) {
      names.sh_offset = output_.size();
      names.sh_size = names_.size();
      output_.add(Patchwork::owning(names_));
    }
    if (sections_.size() != file_.sections.size()) {
      header_.e_shoff = align_up(output_.size(), 8);
      output_.pad_to(header_.e_shoff + sections_.size() * sizeof(Elf64_Shdr));
      const bool is_long = header_.e_shnum == 0 || sections_.size() >= SHN_LORESERVE;
      header_.e_shnum = is_long ? 0 : sections_.size();
      if (is_long) sections_.front().sh_size = sections_.size();
    }
    overwrite_table(header_.e_shoff, std::as_bytes(std::span(sections_)));
    overwrite_table(header_.e_phoff, std::as_bytes(std::span(segments_)));
    output_.overwrite(0, header_);
  }

  void overwrite_table(std::uint64_t offset, ByteView rows) {
    output_.replace(offset, rows.size(), Patchwork::owning(to_bytes(rows)));
  }

  const HostFile& file_;
  std::span<const std::optional<Patchwork>> bundles_;
  Patchwork output_;
  Elf64_Ehdr header_ = file_.header;
  std::vector<Elf64_Shdr> sections_ = file_.sections;
  std::vector<Elf64_Phdr> segments_ = file_.segments;
  Bytes names_ = to_bytes(file_.contents_of(file_.sections[file_.names_section()]));
};

}  // namespace

Result<Patchwork> replace_bundles(const HostFile& file,
                                  std::span<const std::optional<Patchwork>> bundles) {
  return Rewriter(file, bundles).run();
}

}  // namespace wavekiln
