// The code objects in a file, and which of them a user's --target, --bundle and --kernel mean.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "formats/container/device_file.h"
#include "formats/object/code_object.h"

namespace wavekiln {

// Valid while its image is open.
struct FoundObject {
  const Image* image = nullptr;
  const OpenImage* opened = nullptr;
  std::size_t entry = 0;
  TargetId target;
  std::string name;  // For diagnostics.

  [[nodiscard]] ByteView bytes() const { return opened->entries[entry].contents; }
  [[nodiscard]] const std::string& label() const { return opened->entries[entry].label; }
};

using ObjectVisitor = std::function<Result<>(const FoundObject&)>;

// Passes over the host's entry, and any that holds something else, such as bitcode.
Result<> for_each_object(const DeviceFile& file, const ObjectVisitor& visit);
Result<> for_each_object(const Image& image, const OpenImage& opened, const ObjectVisitor& visit);

struct Filter {
  std::string target;
  int bundle = -1;
  std::vector<std::string> kernels;
};

class Selection {
 public:
  // Fails, saying what there is, if the filter leaves nothing.
  static Result<Selection> make(const DeviceFile& file, const Filter& filter);

  [[nodiscard]] std::size_t size() const { return chosen_.size(); }
  [[nodiscard]] const std::vector<TargetId>& targets() const { return targets_; }
  // The full names that --kernel stood for. Empty if it was not given.
  [[nodiscard]] const std::vector<std::string>& kernels() const { return kernels_; }
  [[nodiscard]] bool has_kernel(const std::string& name) const;

  // Shows its progress on a terminal.
  Result<> for_each(const ObjectVisitor& visit) const;

  // Has several threads make a text from the objects of each image, and hands those on in order.
  using Describer = std::function<Result<std::string>(std::span<const FoundObject>)>;
  Result<> describe(const Describer& describer,
                    const std::function<void(std::string_view)>& take) const;

 private:
  struct Row {
    std::size_t image = 0;
    std::size_t entry = 0;
    TargetId target;
    std::vector<std::string> kernels;
  };

  explicit Selection(const DeviceFile& file) : file_(&file) {}
  Result<> keep_target(const std::string& name);
  Result<> keep_kernels(std::span<const std::string> patterns);
  void note_targets();
  [[nodiscard]] std::vector<std::span<const Row>> rows_by_image() const;
  template <class Use>
  auto with_objects(std::span<const Row> rows, const Use& use) const -> decltype(use({}));

  const DeviceFile* file_;
  std::vector<Row> chosen_;
  std::vector<TargetId> targets_;
  std::vector<std::string> kernels_;
};

// The symbols that --kernel stands for, sorted. Fails if a pattern matches none.
Result<std::vector<std::string>> kernels_meant_by(std::span<const std::string> patterns,
                                                  const std::set<std::string>& names,
                                                  const std::string& path);

}  // namespace wavekiln
