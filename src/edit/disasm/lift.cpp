// From a layout to an outline: cut the sections into pieces, find the distances in code and in
// descriptors, and give a label to each address that something refers to.
#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>
#include <bit>
#include <set>

#include "edit/disasm/jump_tables.h"
#include "formats/object/descriptor.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::disasm {
namespace {

using namespace llvm::ELF;

constexpr std::uint64_t kernel_alignment = 256;

class Lifter {
 public:
  Lifter(Outline& outline, Layout layout) : outline_(outline), layout_(std::move(layout)) {}

  Result<> run(Dictionaries& dictionaries) {
    follow_descriptors();
    Dictionary& dictionary = outline_.dictionary_in(dictionaries);
    for (auto& [start, area] : layout_.areas) {
      if (area.section.is_code()) cut_code(area, dictionary);
      if (!area.section.is_code()) cut_data(area);
    }
    follow_jumps(dictionary);
    std::vector<Use> uses;
    for (const auto& [place, link] : layout_.links) uses.push_back(TRY(add_labels(place, link)));
    for (auto& [start, area] : layout_.areas) label_fixed_code(area);
    for (auto& [start, area] : layout_.areas) number_labels(area);
    for (auto& [piece, reference, label, anchor] : uses) {
      if (label != nullptr) reference.label = label->name;
      if (anchor != nullptr) reference.anchor = anchor->name;
      piece->references.push_back(std::move(reference));
    }
    for (auto& [start, area] : layout_.areas) finish(area);
    return {};
  }

 private:
  // A reference whose labels may have no names yet.
  struct Use {
    Piece* piece = nullptr;
    Reference reference;
    const Label* label = nullptr;
    const Label* anchor = nullptr;
  };

  void follow_descriptors() {
    std::unordered_map<std::string_view, Address> addresses;
    for (const auto& [start, area] : layout_.areas) {
      for (const auto& [address, label] : area.labels) addresses[label.name] = address;
    }
    bool has_wave32 = false;
    for (const auto& [name, address] : addresses) {
      const ByteView bytes = layout_.bytes_at(address, sizeof(KernelDescriptor));
      if (!name.ends_with(".kd") || bytes.empty()) continue;
      const auto descriptor = load<KernelDescriptor>(bytes.data());
      constexpr std::uint64_t field = offsetof(KernelDescriptor, entry_offset);
      const Link& link = layout_.links
                             .try_emplace(address + field, R_AMDGPU_REL64,
                                          address + descriptor.entry_offset + field)
                             .first->second;
      const auto function = addresses.find(link.symbol);
      entries_[link.target - field + (function != addresses.end() ? function->second : 0)] =
          descriptor.preloaded_count() != 0 &&
          outline_.summary.target.processor->preload_prologue_bytes() != 0;
      descriptors_.insert(address);
      has_wave32 = has_wave32 || descriptor.is_wave32(*outline_.summary.target.processor);
    }
    outline_.header.is_wave64 =
        outline_.summary.target.processor->has_wave32 && !entries_.empty() && !has_wave32;
  }

  static void cut_at(Area& area, const std::set<Address>& starts) {
    for (auto start = starts.lower_bound(area.start); start != starts.end() && *start < area.end;) {
      const Address from = *start++;
      const std::uint64_t size =
          (start == starts.end() ? area.end : std::min(*start, area.end)) - from;
      Piece& piece = area.pieces[from];
      piece.alignment = from == area.start ? area.alignment : 1;
      if (area.bytes.empty()) piece.zeros = size;
      if (!area.bytes.empty()) piece.bytes = area.bytes.subspan(from - area.start, size);
    }
  }

  void cut_data(Area& area) const {
    std::set<Address> starts{area.start};
    for (const auto& [address, label] : area.labels) {
      if (label.size != 0) starts.insert({address, address + label.size});
    }
    cut_at(area, starts);
    for (auto& [address, piece] : area.pieces) {
      piece.is_descriptor =
          descriptors_.contains(address) && piece.bytes.size() == sizeof(KernelDescriptor);
      if (area.labels.contains(address))
        piece.alignment = Address{1} << std::countr_zero(address | area.alignment);
    }
  }

  void cut_code(Area& area, Dictionary& dictionary) {
    std::set<Address> starts{area.start};
    for (const auto& [address, label] : area.labels) {
      if ((label.type == STT_NOTYPE && label.is_local()) || address % 4 != 0) continue;
      starts.insert(address);
      if (label.type == STT_AMDGPU_HSA_KERNEL) entries_[address] = false;
    }
    for (const auto& [address, preloads] : entries_) starts.insert(address);
    cut_at(area, starts);
    for (auto& [address, piece] : area.pieces) {
      const auto entry = entries_.find(address);
      const std::uint64_t wanted = entry != entries_.end() ? kernel_alignment : 4;
      if (address % wanted == 0) piece.alignment = std::max(piece.alignment, wanted);
      if (entry != entries_.end() && entry->second && piece.bytes.size() > kernel_alignment)
        piece.second_entry = kernel_alignment;
      // Version 2 has each kernel's descriptor in front of its code.
      if (outline_.summary.version == 2 && entry != entries_.end())
        piece.header_bytes = std::min(kernel_alignment, piece.bytes.size());
      follow_code(address, piece, dictionary);
    }
  }

  void split_off_padding(Address start, Piece& piece) const {
    std::size_t end = piece.bytes.size();
    const bool precedes_kernel =
        entries_.contains(start + end) && (start + end) % kernel_alignment == 0;
    std::uint64_t labelled = 4;
    for (const Label& label : piece.labels)
      labelled = std::max(labelled, label.offset + label.size);
    if (!piece.references.empty()) {
      const Reference& last = piece.references.back();
      labelled = std::max(labelled, last.offset + last.field_bytes());
    }
    const bool has_size = !piece.labels.empty() && piece.labels.front().size != 0;
    bool only_nops = true;
    for (; end % 4 == 0 && end >= 4 && end - 4 >= labelled; end -= 4) {
      const auto word = load<std::uint32_t>(&piece.bytes[end - 4]);
      // With no size to go by, a zero may be an instruction's second word.
      const bool is_fill = word == s_nop || word == s_code_end || (word == 0 && has_size);
      if (!is_fill) break;
      only_nops = only_nops && word == s_nop;
    }
    piece.padding = piece.bytes.subspan(end);
    piece.bytes = piece.bytes.first(end);
    if (only_nops && precedes_kernel && piece.padding.size() < kernel_alignment) piece.padding = {};
  }

  void follow_code(Address start, Piece& piece, Dictionary& dictionary) {
    start += piece.header_bytes;
    const CodeReferences found =
        find_code_references(dictionary, piece.bytes.subspan(piece.header_bytes),
                             [&](std::uint64_t at) { return layout_.links.contains(start + at); });
    piece.is_rigid |=
        found.has_unknown_address || !outline_.summary.target.processor->has_disassembler();
    for (const auto& [offset, target] : found.branches) {
      // Data among the code may look like a branch, and then has a target that is nowhere.
      if (layout_.links.contains(start + offset)) continue;
      const Area& own = layout_.area_near(start);
      if (start + target - own.start < own.end - own.start)
        layout_.links[start + offset] = {R_AMDGPU_REL16, start + target};
    }
    for (const CodeReferences::Address& address : found.addresses) link(start, piece, address);
    for (const auto& [from, to] : found.spans) {
      // An offset into a variable stays right wherever the variable goes.
      if (!layout_.area_near(start + from).section.is_code()) continue;
      piece.is_rigid |= !fix_code(layout_, start + from, start + to);
      outline_.header.format = ListingHeader::handwritten_format;
    }
    if (found.jumps.empty()) return;
    auto& jumps = jumps_.emplace_back();
    for (const auto& jump : found.jumps) jumps.push_back({&piece, start, jump});
  }

  void link(Address start, Piece& piece, const CodeReferences::Address& address) {
    const Address get_pc = start + address.get_pc;
    const Address target = start + address.target;
    const auto anchor = [&](std::uint64_t literal, std::uint32_t type) {
      const auto [link, is_new] = layout_.links.try_emplace(start + literal, type, target);
      link->second.get_pc = get_pc;
      if (is_new) link->second.addend = address.addend;
      // A relocation's addend makes up for the way from the program counter to its field.
      if (!is_new) link->second.target -= literal - (address.get_pc + 4);
    };
    if (!address.is_usual) outline_.header.format = ListingHeader::handwritten_format;
    const bool is_near = &layout_.area_near(target) == &layout_.area_near(start);
    if (!address.is_usual && is_near && !layout_.links.contains(start + address.low_literal)) {
      layout_.links[start + address.low_literal] = {
          .type = R_AMDGPU_ABS32,
          .target = target,
          .get_pc = get_pc,
          .addend = address.addend + (address.is_negated ? 4 : -4),
          .is_negated = address.is_negated};
    } else if (address.is_negated) {
      piece.is_rigid = true;
    } else {
      anchor(address.low_literal, address.is_wide ? R_AMDGPU_REL64 : R_AMDGPU_REL32_LO);
      if (address.high_literal) anchor(*address.high_literal, R_AMDGPU_REL32_HI);
    }
  }

  void follow_jumps(Dictionary& dictionary) {
    if (jumps_.empty()) return;
    outline_.header.format = ListingHeader::handwritten_format;
    JumpTables tables(layout_, dictionary);
    for (const auto& of_one_piece : jumps_) tables.follow(of_one_piece);
  }

  void label_fixed_code(Area& area) {
    for (auto& [start, piece] : area.pieces) {
      if (piece.is_rigid) piece.fix({0, piece.size()});
      for (const Range& range : piece.fixed) label_for(start + range.begin, piece);
    }
  }

  // A label at the address or near it, and that label's address. One that is used from another
  // piece gets a name that the assembler keeps, so that the user can be assembled alone.
  std::pair<const Label*, Address> label_for(Address target, const Piece& user) {
    Area& area = layout_.area_near(target);
    Address at = std::clamp(target, area.start, area.end - 1);
    const auto& [start, piece] = *area.piece_at(at);
    const bool is_code = area.section.is_code();
    const auto variable = area.labels.find(start);
    if (!is_code && variable != area.labels.end() && variable->second.size != 0) at = start;

    auto label = area.labels.lower_bound(at);
    if (label == area.labels.end() || label->first != at || label->second.is_anchor)
      label = area.labels.emplace_hint(label, at, Label{});
    if (label->second.name.empty() && (!is_code || &piece != &user)) {
      const std::string_view section = area.section.name;
      label->second.name = layout_.claim_name(cat(section.substr(section.starts_with('.') ? 1 : 0),
                                                  '_', hex(at - area.start).substr(2)));
    }
    return {&label->second, at};
  }

  const Label* anchor_at(Address address) {
    auto& labels = layout_.area_near(address).labels;
    const auto after = labels.upper_bound(address);
    if (after != labels.begin()) {
      const auto& [at, last] = *std::prev(after);
      if (at == address && last.is_anchor) return &last;
    }
    return &labels.emplace(address, Label{.is_anchor = true})->second;
  }

  Result<Use> add_labels(Address place, const Link& link) {
    Reference reference{.type = link.type,
                        .label = link.symbol,
                        .addend = static_cast<std::int64_t>(link.target),
                        .is_negated = link.is_negated};
    if (layout_.bytes_at(place, reference.field_bytes()).empty())
      return cannot_list(outline_.summary.name,
                         cat("a relocation is at ", hex(place), ", outside it"));
    auto& [start, piece] = *layout_.area_near(place).piece_at(place);
    reference.offset = place - start;
    Use use{&piece, reference};
    if (link.symbol.empty()) {
      // A descriptor's distance counts from its start, which is before the field.
      const auto [label, at] =
          label_for(link.target - (piece.is_descriptor ? reference.offset : 0), piece);
      use.label = label;
      use.reference.addend -= at;
    }
    use.reference.addend = (link.is_negated ? -1 : 1) * use.reference.addend + link.addend;
    if (link.get_pc) use.anchor = anchor_at(*link.get_pc);
    if (link.origin) {
      const auto [label, at] = label_for(*link.origin, piece);
      use.anchor = label;
      use.reference.addend -= *link.origin - at;
    }
    return use;
  }

  // By piece and then in order, so that an edit to one function renames nothing in another.
  void number_labels(Area& area) {
    for (const auto& [start, piece] : area.pieces) {
      std::array<unsigned, 2> counts{};
      const auto end = area.labels.lower_bound(start + piece.size());
      for (auto it = area.labels.lower_bound(start); it != end; ++it) {
        Label& label = it->second;
        if (label.name.empty())
          label.name = cat(label.is_anchor ? ".Lpc" : ".L", pieces_numbered_, '_',
                           counts[label.is_anchor ? 1 : 0]++);
      }
      pieces_numbered_ += area.section.is_code() ? 1 : 0;
    }
  }

  void finish(Area& area) {
    for (auto& [address, label] : area.labels) {
      auto& [start, piece] = *area.piece_at(address);
      label.offset = address - start;
      piece.labels.push_back(std::move(label));
    }
    for (auto& [address, piece] : area.pieces) {
      // A piece is known by its first label, and an anchor shares its instruction's line.
      std::ranges::sort(piece.labels, {}, [](const Label& label) {
        return std::tuple(label.offset, label.is_anchor, label.type == STT_NOTYPE,
                          std::string_view(label.name));
      });
      if (area.section.is_code()) split_off_padding(address, piece);
      for (Range& range : piece.fixed) range.end = std::min(range.end, piece.size());
      area.section.pieces.push_back(std::move(piece));
    }
    outline_.sections.push_back(std::move(area.section));
  }

  Outline& outline_;
  Layout layout_;
  std::map<Address, bool> entries_;  // Of kernels, and whether each preloads arguments.
  std::set<Address> descriptors_;
  std::vector<std::vector<JumpTables::Jump>> jumps_;  // For each piece that has any.
  unsigned pieces_numbered_ = 0;
};

}  // namespace

Result<Outline> Outline::lift(ByteView object, std::string_view name, Dictionaries& dictionaries) {
  Outline outline;
  object = outline.keep(to_bytes(object));
  outline.summary = TRY(CodeObjectSummary::read(object, name));
  TRY(Lifter(outline, TRY(Layout::read(object, outline))).run(dictionaries));
  return outline;
}

}  // namespace wavekiln::disasm
