#include "edit/patch/patch.h"

#include <algorithm>

#include "edit/inspect/catalogue.h"
#include "edit/patch/revise.h"
#include "support/progress.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

struct Place {
  std::size_t image = 0;
  std::size_t entry = 0;
  TargetId target;
  std::size_t shared_kernels = 0;
  bool is_new = false;  // Then it goes beside that entry.
};

Diagnostic refuse(std::string rule, std::string message, std::string fix) {
  return {Status::compile_failed, std::move(rule), std::move(message), std::move(fix)};
}

// A listing spells its target as LLVM 22 knows it.
bool is_for(const Replacement& replacement, TargetId held) {
  if (replacement.is_partial()) held.processor = &held.processor->in_llvm();
  return combine(held, replacement.summary.target).has_value();
}

Result<Place> find_origin(const DeviceFile& file, const Replacement& replacement,
                          const ListingHeader::Origin& origin, int bundle) {
  std::optional<Place> place;
  const auto compare = [&](const FoundObject& object) -> Result<> {
    if (!place && fingerprint_of(object.bytes()) == origin.fingerprint)
      place = {object.image->number, object.entry, object.target};
    return {};
  };
  if (const std::size_t first = bundle >= 0 ? bundle : origin.bundle;
      first < file.images().size()) {
    const Image& likely = file.images()[first];
    TRY(for_each_object(likely, TRY(OpenImage::open(likely)), compare));
  }
  if (!place && bundle < 0) TRY(for_each_object(file, compare));
  if (!place) {
    return refuse("wrong-origin",
                  cat(quote(replacement.name), " is a listing of code from ", quote(origin.file),
                      " that is not in ", bundle >= 0 ? cat("bundle ", bundle, " of ") : "",
                      quote(file.path())),
                  "patch the file as it was when it was listed, or list this one; to go by kernel "
                  "names, delete the listing's origin line");
  }
  if (is_for(replacement, place->target)) return *place;
  return refuse("target-mismatch",
                cat(quote(replacement.name), " is for ", replacement.summary.target.to_string(),
                    ", but was listed from code for ", place->target.to_string()),
                "restore its .amdgcn_target; or to add that target, give --add-target");
}

// The objects that have any of its kernels.
Result<std::vector<Place>> find_relatives(const DeviceFile& file, const Replacement& replacement,
                                          int bundle) {
  std::vector<Place> places;
  TRY(TRY(Selection::make(file, {.bundle = bundle}))
          .for_each([&](const FoundObject& object) -> Result<> {
            const CodeObjectSummary summary =
                TRY(CodeObjectSummary::read(object.bytes(), object.name, Arguments::skip));
            const std::size_t shared =
                std::ranges::count_if(replacement.summary.kernels, [&](const auto& kernel) {
                  return !kernel.is_run_by_loader() && summary.find_kernel(kernel.name) != nullptr;
                });
            if (shared != 0)
              places.push_back({object.image->number, object.entry, object.target, shared});
            return {};
          }));
  if (places.empty()) {
    return refuse("kernel-not-found",
                  cat(quote(file.path()), " has none of the kernels in ", quote(replacement.name)),
                  "compare their names, as `wavekiln inspect` shows them");
  }
  const std::size_t most = std::ranges::max(places, {}, &Place::shared_kernels).shared_kernels;
  const Place best = *std::ranges::find(places, most, &Place::shared_kernels);
  for (const Place& place : places) {
    if (place.shared_kernels != most || place.image == best.image) continue;
    return refuse("ambiguous",
                  cat("bundles ", best.image, " and ", place.image, " of ", quote(file.path()),
                      " both have the kernels of ", quote(replacement.name)),
                  "choose one with --bundle");
  }
  std::erase_if(places, [&](const Place& place) { return place.image != best.image; });
  return places;
}

Result<std::vector<Place>> find_places(const DeviceFile& file, const Replacement& replacement,
                                       const PatchOptions& options) {
  const TargetId& target = replacement.summary.target;
  if (!options.target.empty() && !combine(TRY(TargetId::parse(options.target)), target)) {
    return refuse(
        "target-mismatch",
        cat(quote(replacement.name), " is for ", target.to_string(), ", not ", options.target),
        "leave out --target");
  }
  if (replacement.header && replacement.header->origin && !options.add_target)
    return std::vector{
        TRY(find_origin(file, replacement, *replacement.header->origin, options.bundle))};

  std::vector<Place> places = TRY(find_relatives(file, replacement, options.bundle));
  Place beside = places.front();
  std::vector<TargetId> held;
  for (const Place& place : places) held.push_back(place.target);
  // Code that runs with either setting of xnack replaces the entries for both.
  std::erase_if(places, [&](const Place& place) { return !is_for(replacement, place.target); });
  for (const Place& place : places) {
    if (combine(place.target, target).value_or(place.target) == place.target) continue;
    return refuse("feature-mismatch",
                  cat(quote(replacement.name), " runs only on ", target.to_string(),
                      ", but would replace code for any ", place.target.to_string()),
                  cat("build it for ", place.target.to_string()));
  }
  if (!places.empty()) return places;
  if (!options.add_target || replacement.is_partial()) {
    return refuse(
        "target-mismatch",
        cat(quote(replacement.name), " is for ", target.to_string(), ", but ", quote(file.path()),
            " has code for ", join(names_of(held))),
        "build it for one of those; or to add its target, give --add-target and every kernel");
  }
  beside.is_new = true;
  return std::vector{beside};
}

std::vector<TargetId> targets_in(const Image& image, const OpenImage& opened) {
  std::vector<TargetId> targets;
  std::ignore = for_each_object(image, opened, [&](const FoundObject& object) {
    targets.push_back(object.target);
    return Result<>();
  });
  return targets;
}

// The program says which release of HIP it is for, and 5 never learnt version 6.
Result<> check_release_loads(const DeviceFile& file, const Replacement& replacement) {
  if (replacement.summary.version < 6 || replacement.header) return {};
  for (const HostFile* host : file.hosts()) {
    if (!host->needs_library("libamdhip64.so.5")) continue;
    return refuse("version-mismatch",
                  cat(quote(replacement.name), " is code object v6, but ", quote(file.path()),
                      " uses HIP 5, which cannot load that"),
                  "build it as version 4, and for no generic target");
  }
  return {};
}

// A program runs on a device only if each of its bundles has code for it.
Result<> warn_of_bundles_left_out(const DeviceFile& file, const TargetId& added,
                                  const std::set<std::size_t>& gained,
                                  std::vector<Diagnostic>& notes) {
  std::size_t lacking = 0;
  for (const Image& image : file.images()) {
    const std::vector<TargetId> held = targets_in(image, TRY(OpenImage::open(image)));
    const auto fits = [&](const TargetId& code) { return added.as_device().runs(code); };
    if (!held.empty() && std::ranges::none_of(held, fits) && !gained.contains(image.number))
      ++lacking;
  }
  if (lacking == 0) return {};
  notes.push_back({.rule = "target-mismatch",
                   .message = cat("there is still no code for ", added.to_string(), " in ",
                                  count_of(lacking, "bundle"), " of ", quote(file.path())),
                   .fix = "add the target to those too",
                   .severity = Severity::warning});
  return {};
}

class ImagePatcher {
 public:
  struct Work {
    std::map<std::size_t, std::vector<const Replacement*>> revisions;  // By entry.
    std::vector<std::pair<std::size_t, const Replacement*>> additions;
  };

  ImagePatcher(const Image& image, OpenImage opened, Reviser& reviser)
      : image_(image), opened_(std::move(opened)), reviser_(reviser) {}

  [[nodiscard]] Patched::Targets targets() const {
    Patched::Targets targets;
    for (const LabelledEntry& entry : entries_) {
      const Result<TargetId> own = target_of_object(entry.contents, image_.name);
      if (!own) continue;
      targets.held.push_back(own.value());
      const auto is_it = [&](const Bytes& object) {
        return object.data() == entry.contents.data();
      };
      if (std::ranges::any_of(objects_, is_it)) targets.changed.push_back(own.value());
    }
    return targets;
  }

  // Empty if nothing changes.
  Result<std::optional<Patchwork>> run(const Work& work, Patched::Targets& affected) {
    for (const auto& [entry, replacements] : work.revisions) {
      const CodeObject old = TRY(parse(entry));
      Bytes bytes = TRY(reviser_.revise(old, replacements));
      if (bytes != old.bytes) entries_[entry].contents = objects_.emplace_back(std::move(bytes));
    }
    for (const auto& [sibling, replacement] : work.additions) TRY(add(sibling, *replacement));
    if (objects_.empty()) return std::optional<Patchwork>();

    affected = targets();
    Patchwork result = TRY(opened_.with(entries_));
    for (Bytes& object : objects_) result.keep(std::make_shared<const Bytes>(std::move(object)));
    result.keep(opened_.expanded);
    return std::optional(result);
  }

 private:
  [[nodiscard]] Result<CodeObject> parse(std::size_t entry) const {
    const ByteView bytes = opened_.entries[entry].contents;
    const TargetId target = TRY(target_of_object(bytes, image_.name));
    return CodeObject::parse(bytes, cat("the ", target.to_string(), " code in ", image_.name));
  }

  Result<> add(std::size_t sibling, const Replacement& replacement) {
    if (!opened_.is_bundle()) {
      return refuse("target-mismatch",
                    cat(image_.name, " is one code object, and can hold only one target"),
                    "make a bundle with `wavekiln build --format fatbin`");
    }
    const Bytes& object =
        objects_.emplace_back(TRY(reviser_.admit(TRY(parse(sibling)), replacement)));
    const std::string label = label_for({replacement.summary.target, object});
    if (std::ranges::count(entries_, label, &LabelledEntry::label) != 0)
      return refuse(
          "ambiguous",
          cat(image_.name, " would have two entries for ", replacement.summary.target.to_string()),
          "give one file for each target");
    // Older runtimes take the first entry that fits, so a processor's own comes before a generic
    // one.
    const auto generic = std::ranges::find_if(entries_, [](const LabelledEntry& entry) {
      return entry.label.find("-generic") != std::string::npos;
    });
    entries_.insert(generic, {label, object});
    return {};
  }

  const Image& image_;
  OpenImage opened_;
  Reviser& reviser_;
  std::vector<LabelledEntry> entries_ = opened_.entries;
  std::vector<Bytes> objects_;
};

}  // namespace

Result<Patched> patch_images(const DeviceFile& file, std::span<const Replacement> replacements,
                             const PatchOptions& options) {
  std::map<std::size_t, ImagePatcher::Work> work;
  for (const Replacement& replacement : replacements) {
    TRY(check_release_loads(file, replacement));
    for (const Place& place : TRY(find_places(file, replacement, options))) {
      if (place.is_new) work[place.image].additions.emplace_back(place.entry, &replacement);
      if (!place.is_new) work[place.image].revisions[place.entry].push_back(&replacement);
    }
  }

  Patched patched;
  Reviser reviser{options.fit_registers, options.force};
  Progress progress("bundles", work.size());
  for (const auto& [number, own] : work) {
    const Image& image = file.images()[number];
    ImagePatcher patcher(image, TRY(OpenImage::open(image)), reviser);
    if (auto changed = TRY(patcher.run(own, patched.targets[number])))
      patched.images[number] = std::move(*changed);
    progress.advance();
  }
  patched.notes = std::move(reviser.notes);
  std::map<std::string, std::set<std::size_t>> gains;
  for (const auto& [number, own] : work) {
    for (const auto& [sibling, added] : own.additions)
      gains[added->summary.target.to_string()].insert(number);
  }
  for (const auto& [target, images] : gains)
    TRY(warn_of_bundles_left_out(file, TRY(TargetId::parse(target)), images, patched.notes));
  if (patched.images.empty()) {
    patched.notes.push_back(
        {.rule = "unchanged",
         .message = cat("the new code is the same as that in ", quote(file.path())),
         .severity = Severity::note});
  }
  return patched;
}

bool belongs_to(const Replacement& replacement, const DeviceFile& file) {
  const auto places = find_places(file, replacement, {});
  return places ||
         (places.error().rule != "wrong-origin" && places.error().rule != "kernel-not-found");
}

}  // namespace wavekiln
