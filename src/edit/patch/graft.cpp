#include "edit/patch/graft.h"

#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>
#include <unordered_set>

#include "formats/object/metadata_edit.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using namespace disasm;

void for_each_piece(Outline& outline, auto visit) {
  for (Section& section : outline.sections) {
    for (Piece& piece : section.pieces) visit(section, piece);
  }
}

// ".text.saxpy" goes into ".text", as it would in a link.
Section& section_like(Outline& outline, const Section& model) {
  const auto found = std::ranges::find_if(outline.sections, [&](const Section& section) {
    return section.type == model.type &&
           (section.name == model.name || model.name.starts_with(section.name + '.'));
  });
  if (found != outline.sections.end()) return *found;
  return outline.sections.emplace_back(model.name, model.type, model.flags);
}

class Grafter {
 public:
  Grafter(Outline& stock, Outline& scion, bool is_own_listing)
      : stock_(stock), scion_(scion), is_own_listing_(is_own_listing) {}

  Result<> run() {
    TRY(pair_pieces());
    rename_clashing_labels();
    // A variable may move between sections, as when it gets a first value that is not zero.
    for (Piece* old : leaving_section_) *old = {};
    for (const auto& [added, old] : replacing_) {
      added->padding = old->padding;
      added->alignment = std::max(added->alignment, old->alignment);
      *old = *added;
    }
    for_each_piece(scion_, [&](const Section& section, Piece& piece) {
      if (!replacing_.contains(&piece)) add(section, piece);
    });
    stock_.storage.insert(stock_.storage.end(), scion_.storage.begin(), scion_.storage.end());
    return merge_metadata();
  }

 private:
  Result<> pair_pieces() {
    const PieceIndex old(stock_);
    const PieceIndex added(scion_);
    for (const KernelMetadata& kernel : scion_.summary.kernels) {
      if (kernel.is_run_by_loader()) continue;
      if (stock_.summary.find_kernel(kernel.name) == nullptr) {
        return Diagnostic{Status::compile_failed, "kernel-not-found",
                          cat(scion_.summary.name, " has the kernel ", quote(kernel.name),
                              ", which ", stock_.summary.name, " lacks"),
                          "to add a kernel, edit a listing of the whole object"};
      }
      const auto from = added.reached_from(kernel.symbol);
      const auto to = old.reached_from(kernel.symbol);
      // The descriptor, and the code that it points to.
      for (std::size_t step = 0; step < std::min({from.size(), to.size(), std::size_t{2}}); ++step)
        replacing_[from[step].piece] = to[step].piece;
    }
    for_each_piece(scion_, [&](const Section& section, Piece& piece) {
      const auto [home, namesake] =
          piece.name().starts_with(".L") ? PieceIndex::Place() : old.find(piece.name());
      if (namesake == nullptr || replacing_.contains(&piece)) return;
      // The other kernels keep their own functions and private constants, but share variables.
      const bool is_variable = !section.is_code() && (!piece.labels.front().is_local() ||
                                                      (section.flags & llvm::ELF::SHF_WRITE) != 0);
      if (!is_own_listing_ && !is_variable) return;
      if (home->type == section.type && home->flags == section.flags) {
        replacing_[&piece] = namesake;
      } else {
        leaving_section_.push_back(namesake);
      }
    });
    return {};
  }

  void rename_clashing_labels() {
    std::unordered_set<const Piece*> leaving(leaving_section_.begin(), leaving_section_.end());
    for (const auto& [added, old] : replacing_) leaving.insert(old);
    std::unordered_set<std::string> taken;
    for_each_piece(stock_, [&](const Section&, const Piece& piece) {
      if (leaving.contains(&piece)) return;
      for (const Label& label : piece.labels) taken.insert(label.name);
    });

    std::unordered_map<std::string, std::string> renamed;
    for_each_piece(scion_, [&](const Section&, Piece& piece) {
      for (Label& label : piece.labels) {
        std::string name = label.name;
        while (!taken.insert(name).second) name += ".new";
        if (name != label.name) label.binding = label.visibility = 0;
        label.name = renamed[label.name] = name;
      }
    });
    for_each_piece(scion_, [&](const Section&, Piece& piece) {
      for (Reference& reference : piece.references) {
        for (std::string* name : {&reference.label, &reference.anchor}) {
          if (const auto found = renamed.find(*name); found != renamed.end()) *name = found->second;
        }
      }
    });
  }

  void add(const Section& from, Piece& piece) {
    std::vector<Piece>& pieces = section_like(stock_, from).pieces;
    // What stops the instruction prefetcher has to stay at the end.
    if (!pieces.empty()) piece.padding = std::exchange(pieces.back().padding, {});
    pieces.push_back(piece);
  }

  Result<> merge_metadata() {
    for (const Note& added : scion_.notes) {
      if (!added.is_metadata()) {
        if (is_own_listing_) stock_.notes.push_back(added);
        continue;
      }
      auto lines = metadata_lines(added.contents);
      for (Note& note : stock_.notes) {
        if (!note.is_metadata()) continue;
        auto old_lines = metadata_lines(note.contents);
        const auto has_it = [&](const auto& it) {
          return !it.first.empty() && old_lines.contains(it.first);
        };
        if (std::ranges::none_of(lines, has_it)) continue;
        replace_kernels(note.contents, added.contents);
        if (is_own_listing_) replace_all_but_kernels(note.contents, added.contents);
        if (!is_own_listing_) TRY(check_same_formats(lines[""], old_lines[""]));
      }
    }
    return {};
  }

  // Buffered printf numbers its format strings across the whole object.
  [[nodiscard]] Result<> check_same_formats(std::span<const std::string> added,
                                            std::span<const std::string> old) const {
    for (const std::string& line : added) {
      if (!line.starts_with("amdhsa.printf") || std::ranges::count(old, line) != 0) continue;
      return Diagnostic{
          Status::compile_failed, "bad-metadata",
          cat(scion_.summary.name, " has other printf formats than ", stock_.summary.name),
          "give a file with all the kernels of the code object"};
    }
    return {};
  }

  Outline& stock_;
  Outline& scion_;
  bool is_own_listing_;
  std::unordered_map<Piece*, Piece*> replacing_;  // From the scion's to the stock's.
  std::vector<Piece*> leaving_section_;           // Of the stock.
};

}  // namespace

Result<> graft(Outline& stock, Outline scion, bool is_own_listing) {
  return Grafter(stock, scion, is_own_listing).run();
}

}  // namespace wavekiln
