#include "patch/graft.h"

#include <algorithm>
#include <unordered_set>

#include "object/metadata_edit.h"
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
    for (const auto& [added, old] : replacing_) {
      added->padding = old->padding;
      added->alignment = std::max(added->alignment, old->alignment);
      *old = *added;
    }
    for_each_piece(scion_, [&](const Section& section, Piece& piece) {
      if (!replacing_.contains(&piece) && !shared_.contains(&piece)) add(section, piece);
    });
    stock_.storage.insert(stock_.storage.end(), scion_.storage.begin(), scion_.storage.end());
    merge_metadata();
    return {};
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
      Piece* namesake = piece.name().starts_with(".L") ? nullptr : old.find(piece.name()).piece;
      if (namesake == nullptr || replacing_.contains(&piece)) return;
      if (is_own_listing_) {
        replacing_[&piece] = namesake;
      } else if (!section.is_code() && !piece.labels.front().is_local()) {
        shared_.insert(&piece);
      }
    });
    return {};
  }

  void rename_clashing_labels() {
    std::unordered_set<const Piece*> leaving;
    for (const auto& [added, old] : replacing_) leaving.insert(old);
    std::unordered_set<std::string> taken;
    for_each_piece(stock_, [&](const Section&, const Piece& piece) {
      if (leaving.contains(&piece)) return;
      for (const Label& label : piece.labels) taken.insert(label.name);
    });

    std::unordered_map<std::string, std::string> renamed;
    for_each_piece(scion_, [&](const Section&, Piece& piece) {
      if (shared_.contains(&piece)) return;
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

  void merge_metadata() {
    for (const Note& added : scion_.notes) {
      for (Note& note : stock_.notes) {
        if (note.is_metadata() && added.is_metadata())
          replace_kernels(note.contents, added.contents);
      }
    }
  }

  Outline& stock_;
  Outline& scion_;
  bool is_own_listing_;
  std::unordered_map<Piece*, Piece*> replacing_;  // From the scion's to the stock's.
  std::unordered_set<const Piece*> shared_;       // Of the scion, for which the stock's stands.
};

}  // namespace

Result<> graft(Outline& stock, Outline scion, bool is_own_listing) {
  return Grafter(stock, scion, is_own_listing).run();
}

}  // namespace wavekiln
