// Finds the kernels that were asked for in a file of many bundles, each of which has only its own.
#pragma once

#include <map>
#include <set>

#include "diagnose/diagnosis.h"
#include "formats/container/device_file.h"

namespace wavekiln {

class KernelSearch {
 public:
  // With no names, every image is of concern.
  KernelSearch(const DeviceFile& file, std::span<const std::string> names);

  [[nodiscard]] bool concerns(const Image& image) const;
  // Those that this object has. Where it should have one, or has something else by that name, it
  // adds the reason. May be called from several threads.
  KernelList look_up(const Image& image, const CodeObject& object, Findings& findings) const;
  // For the names that no image has and that no finding explains.
  void add_not_found(Findings& findings) const;

 private:
  void survey(const Image& image);

  std::string path_;
  bool is_narrowed_;
  std::map<std::string, std::set<std::size_t>> images_with_;  // For every kernel in the file.
  std::map<std::size_t, std::set<std::string>> wanted_in_;
  std::vector<std::string> missing_;
};

}  // namespace wavekiln
