// Compares the names that a host file registers with those that its device code has.
#pragma once

#include <map>
#include <set>

#include "diagnose/finding.h"
#include "formats/container/device_file.h"
#include "formats/container/registrations.h"
#include "formats/object/code_object.h"

namespace wavekiln {

class HostRules {
 public:
  // Indices of registrations.
  using Held = std::vector<std::size_t>;

  explicit HostRules(const DeviceFile& file);

  // May be called from several threads.
  [[nodiscard]] Held held_by(const CodeObject& object) const;

  void add_object(const Image& image, std::string name, std::string target, const Held& held);
  // Once the objects are added. Only if those were from every bundle can a name be in none.
  [[nodiscard]] Findings faults(bool saw_every_bundle) const;

 private:
  struct Object {
    std::size_t image;
    std::string name;
    std::string target;
  };

  [[nodiscard]] Finding lacking(std::size_t index, std::string_view place) const;

  std::string path_;
  std::vector<Registration> registrations_;  // Sorted.
  std::vector<Object> objects_;
  // Which bundle a name is registered with is not known, so any for that target will do.
  std::map<std::string, std::set<std::size_t>> held_for_target_;
  std::map<std::size_t, std::set<std::size_t>> held_in_image_;
};

}  // namespace wavekiln
