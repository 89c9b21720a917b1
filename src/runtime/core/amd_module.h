#pragma once

#include "formats/object/code_object.h"
#include "runtime/core/backend.h"

namespace wavekiln::backend {

// A module made from an AMD code object. Names are looked up in the object first, so that every
// backend explains a missing one in the same way.
class AmdModule : public Module {
 public:
  explicit AmdModule(CodeObject object) : object_(std::move(object)) {}

  [[nodiscard]] std::vector<std::string> kernel_names() const final;
  [[nodiscard]] std::vector<std::string> variable_names() const final;
  Result<std::shared_ptr<Kernel>> kernel(std::string_view name) final;
  Result<std::span<std::byte>> variable(std::string_view name) final;

 protected:
  [[nodiscard]] const CodeObject& object() const { return object_; }

 private:
  virtual Result<std::shared_ptr<Kernel>> load_kernel(const KernelMetadata& metadata) = 0;
  virtual Result<void*> address_of(const Symbol& variable) = 0;

  CodeObject object_;
};

}  // namespace wavekiln::backend
