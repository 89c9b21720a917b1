#include "diagnose/host_rules.h"

#include <algorithm>

#include "formats/object/names.h"
#include "support/text.h"

namespace wavekiln {

HostRules::HostRules(const DeviceFile& file) : path_(file.path()) {
  std::set<Registration> all;
  for (const HostFile* host : file.hosts())
    std::ranges::copy(registrations_in(*host), std::inserter(all, all.end()));
  registrations_.assign(all.begin(), all.end());
}

HostRules::Held HostRules::held_by(const CodeObject& object) const {
  Held held;
  const auto look_for = [&](const Registration& wanted) {
    const auto found = std::ranges::lower_bound(registrations_, wanted);
    if (found != registrations_.end() && *found == wanted)
      held.push_back(found - registrations_.begin());
  };
  for (const KernelMetadata& kernel : object.kernels) look_for({kernel.name, /*is_kernel=*/true});
  for (const Symbol& symbol : object.symbols) {
    if (symbol.is_exported) look_for({symbol.name, /*is_kernel=*/false});
  }
  return held;
}

void HostRules::add_object(const Image& image, std::string name, std::string target,
                           const Held& held) {
  held_for_target_[target].insert(held.begin(), held.end());
  held_in_image_[image.number].insert(held.begin(), held.end());
  objects_.push_back({image.number, std::move(name), std::move(target)});
}

Findings HostRules::faults(bool saw_every_bundle) const {
  Findings findings;
  std::vector<bool> is_held(registrations_.size());
  for (const Object& object : objects_) {
    for (const std::size_t index : held_in_image_.at(object.image)) {
      is_held[index] = true;
      if (!held_for_target_.at(object.target).contains(index))
        findings.emplace_back(lacking(index, object.name)).target = object.target;
    }
  }
  for (std::size_t index = 0; index < is_held.size() && saw_every_bundle; ++index) {
    if (!is_held[index]) findings.push_back(lacking(index, "its device code"));
  }
  return findings;
}

// A header's variable is registered by every file that includes it, whether or not it is used.
Finding HostRules::lacking(std::size_t index, std::string_view place) const {
  const auto [name, is_kernel] = registrations_[index];
  const std::string_view noun = is_kernel ? "kernel" : "variable";
  return {{.status = Status::not_found,
           .rule = cat(noun, "-not-found"),
           .message = cat(quote(path_), " registers the ", noun, ' ', quote(demangled(name)),
                          ", which ", place, " lacks"),
           .fix = "let the host's and every target's compilation see the same definitions: look "
                  "for an #if on __HIP_DEVICE_COMPILE__ or __gfx*__, or for stale device code",
           .severity = is_kernel ? Severity::error : Severity::warning},
          is_kernel ? std::string(name) : ""};
}

}  // namespace wavekiln
