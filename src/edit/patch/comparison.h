// What differs between the device code of two files, leaving out where things are.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "edit/inspect/catalogue.h"

namespace wavekiln {

struct Difference {
  TargetId target;
  std::string subject;  // "kernel saxpy", "function f(int)", "data table", "code object".
  std::vector<std::string> lines;
  std::string kernel{};  // Its symbol, if the subject is one.
};

using DifferenceVisitor = std::function<void(const Difference&)>;

Result<> compare_files(const DeviceFile& old_file, const DeviceFile& new_file, const Filter& filter,
                       const DifferenceVisitor& visit);

}  // namespace wavekiln
