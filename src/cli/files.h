// What the commands that read device code and write files have in common.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "cli/command.h"
#include "edit/inspect/catalogue.h"

namespace wavekiln::cli {

// FILE, --target, --kernel and --bundle, followed by `more`.
std::vector<Option> selecting_options(std::string& file, Filter& filter,
                                      const std::vector<Option>& more);

// Gives each code object a file such as "prog.3.gfx90a_xnack-.hsaco". No part of that name is text
// from inside the input.
class OutputFolder {
 public:
  // Makes the folder if need be.
  static Result<OutputFolder> create(const std::string& path, const std::string& input,
                                     bool has_several_bundles);

  Result<std::string> path_for(std::size_t bundle, const std::string& target,
                               std::string_view extension);

 private:
  OutputFolder(std::string path, std::string input, bool has_several_bundles)
      : path_(std::move(path)),
        input_(std::move(input)),
        has_several_bundles_(has_several_bundles) {}

  std::string path_;
  std::string input_;
  bool has_several_bundles_;
  std::set<std::string> taken_;
};

}  // namespace wavekiln::cli
