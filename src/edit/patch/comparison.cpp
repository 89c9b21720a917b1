#include "edit/patch/comparison.h"

#include <algorithm>
#include <set>

#include "edit/patch/parts.h"
#include "formats/object/names.h"
#include "support/line_diff.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

constexpr std::size_t context_lines = 2;

void add_changed_lines(std::vector<std::string>& out, std::string_view from, std::string_view to) {
  const auto steps = diff_lines(split(trim(from), '\n'), split(trim(to), '\n'));
  std::vector<bool> is_shown(steps.size() + context_lines);
  for (std::size_t at = 0; at < steps.size(); ++at) {
    if (steps[at].mark == ' ') continue;
    std::fill(is_shown.begin() + (at - std::min(at, context_lines)),
              is_shown.begin() + at + context_lines + 1, true);
  }
  for (std::size_t at = 0; at < steps.size(); ++at) {
    if (!is_shown[at]) continue;
    if (at != 0 && !is_shown[at - 1]) out.emplace_back("...");
    out.push_back(
        cat(steps[at].mark, ' ', replace_all(std::string(trim(steps[at].text)), "\t", " ")));
  }
}

std::vector<std::string> changes_between(const Part& from, const Part& to) {
  std::vector<std::string> lines;
  for (const auto& [name, value] : from.figures) {
    const auto now = to.figures.find(name);
    if (now != to.figures.end() && now->second != value)
      lines.push_back(cat(name, ' ', value, " -> ", now->second));
  }
  add_changed_lines(lines, from.text, to.text);
  return lines;
}

struct Object {
  std::size_t image = 0;
  std::size_t entry = 0;
  TargetId target;
  int version = 0;
  std::string fingerprint;
  std::set<std::string> kernels;
};

// One file, with those of its objects that have not been dealt with.
struct Side {
  const DeviceFile* file = nullptr;
  std::vector<std::string> chosen_kernels;
  std::vector<Object> objects;

  static Result<Side> read(const DeviceFile& file, const Filter& filter) {
    const Selection selection = TRY(Selection::make(file, filter));
    Side side{&file, selection.kernels()};
    TRY(selection.for_each([&](const FoundObject& found) -> Result<> {
      CodeObjectSummary summary =
          TRY(CodeObjectSummary::read(found.bytes(), found.name, Arguments::skip));
      Object& object = side.objects.emplace_back(found.image->number, found.entry, found.target,
                                                 summary.version, fingerprint_of(found.bytes()));
      for (KernelMetadata& kernel : summary.kernels) object.kernels.insert(std::move(kernel.name));
      return {};
    }));
    return side;
  }

  Result<Parts> parts(const Object& object, disasm::Dictionaries& dictionaries) const {
    const Image& image = file->images()[object.image];
    const OpenImage opened = TRY(OpenImage::open(image));
    return parts_of(
        TRY(disasm::Outline::lift(opened.entries[object.entry].contents, image.name, dictionaries)),
        chosen_kernels, dictionaries);
  }

  [[nodiscard]] std::string alone() const { return cat("only in ", quote(file->path())); }
};

class Comparison {
 public:
  Comparison(Side from, Side to, const DifferenceVisitor& visit)
      : from_(std::move(from)), to_(std::move(to)), visit_(visit) {}

  Result<> run() {
    // Two lone objects are meant to be compared, whatever they are for.
    if (from_.objects.size() == 1 && to_.objects.size() == 1)
      return compare(from_.objects.front(), to_.objects.front());
    std::erase_if(from_.objects, [&](const Object& object) {
      const auto twin = std::ranges::find(to_.objects, object.fingerprint, &Object::fingerprint);
      if (twin == to_.objects.end()) return false;
      to_.objects.erase(twin);
      return true;
    });
    for (const Object& object : from_.objects) {
      const auto partner = std::ranges::max_element(
          to_.objects, {}, [&](const Object& other) { return likeness(object, other); });
      if (partner == to_.objects.end() || likeness(object, *partner) == 0) {
        report_alone(from_, object);
        continue;
      }
      TRY(compare(object, *partner));
      to_.objects.erase(partner);
    }
    for (const Object& object : to_.objects) report_alone(to_, object);
    return {};
  }

 private:
  static std::size_t likeness(const Object& a, const Object& b) {
    if (a.target != b.target) return 0;
    return 2 * std::ranges::count_if(a.kernels,
                                     [&](const auto& name) { return b.kernels.contains(name); }) +
           (a.image == b.image ? 1 : 0);
  }

  void report_alone(const Side& side, const Object& object) {
    visit_({object.target, cat("code object in bundle ", object.image), {side.alone()}});
  }

  Result<> compare(const Object& old_object, const Object& new_object) {
    if (old_object.fingerprint == new_object.fingerprint) return {};
    const TargetId& target = new_object.target;
    const auto identity = [](const Object& object) {
      return cat(object.target.to_string(), " v", object.version);
    };
    if (identity(old_object) != identity(new_object))
      visit_({target, "code object", {cat(identity(old_object), " -> ", identity(new_object))}});

    const auto report = [&](const Parts::key_type& key, std::vector<std::string> lines) {
      visit_({target, cat(key.first, ' ', printable(demangled(key.second))), std::move(lines),
              key.first == "kernel" ? key.second : ""});
    };
    const Parts old_parts = TRY(from_.parts(old_object, dictionaries_));
    const Parts new_parts = TRY(to_.parts(new_object, dictionaries_));
    for (const auto& [key, part] : old_parts) {
      const auto now = new_parts.find(key);
      if (now == new_parts.end()) {
        report(key, {from_.alone()});
      } else if (now->second != part) {
        report(key, changes_between(part, now->second));
      }
    }
    for (const auto& [key, part] : new_parts) {
      if (!old_parts.contains(key)) report(key, {to_.alone()});
    }
    return {};
  }

  Side from_;
  Side to_;
  const DifferenceVisitor& visit_;
  disasm::Dictionaries dictionaries_;
};

}  // namespace

Result<> compare_files(const DeviceFile& old_file, const DeviceFile& new_file, const Filter& filter,
                       const DifferenceVisitor& visit) {
  return Comparison(TRY(Side::read(old_file, filter)), TRY(Side::read(new_file, filter)), visit)
      .run();
}

}  // namespace wavekiln
