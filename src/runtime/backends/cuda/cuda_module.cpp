#include "runtime/backends/cuda/cuda_module.h"

#include <array>
#include <bit>

#include "diagnose/nvidia_rules.h"
#include "formats/object/parameter_types.h"
#include "runtime/backends/cuda/cuda_stream.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cuda {
namespace {

enum FunctionAttribute : int {
  max_threads,
  shared_bytes,
  local_bytes = 3,
  registers,
  max_dynamic_shared = 8
};
enum JitOption : int { error_log = 5, error_log_size };

class CudaModule final : public backend::Module {
 public:
  CudaModule(Context cuda, std::string_view name, nvidia::Contents contents,
             std::uint32_t lds_bytes)
      : cuda_(cuda), name_(name), contents_(std::move(contents)), lds_bytes_(lds_bytes) {}
  ~CudaModule() override {
    if (module_ == nullptr) return;
    cuda_->synchronize.raw();
    cuda_->module_unload.raw(module_);
  }

  Result<> load(ByteView image) {
    // PTX has to end in a zero, and a fatbin to be aligned.
    const std::string copy(as_text(image));
    std::string log(16 * 1024, '\0');
    std::array<int, 2> options{error_log, error_log_size};
    std::array<void*, 2> values{log.data(), std::bit_cast<void*>(log.size())};
    const Result<> loaded =
        cuda_->module_load(&module_, copy.c_str(), 2, options.data(), values.data());
    if (loaded) return {};
    Diagnostic error = loaded.error();
    error.message = cat("the driver refused ", name_, ": ", error.message);
    error.detail = log.substr(0, log.find('\0'));
    return error;
  }

  [[nodiscard]] std::vector<std::string> kernel_names() const override {
    std::vector<std::string> names;
    for (const KernelMetadata& kernel : contents_.kernels) names.push_back(kernel.name);
    return names;
  }

  Result<std::shared_ptr<backend::Kernel>> kernel(std::string_view name) override {
    const KernelMetadata* found = TRY(nvidia::look_up_kernel(contents_, name_, name));
    const auto kernel = std::make_shared<CudaKernel>();
    TRY(cuda_->get_function(&kernel->function, module_, found->name.c_str()));
    const auto ask = [&](FunctionAttribute attribute) -> Result<std::uint32_t> {
      int value = 0;
      TRY(cuda_->function_attribute(&value, attribute, kernel->function));
      return value;
    };
    kernel->info = {.name = found->name,
                    .max_workgroup_size = TRY(ask(max_threads)),
                    .lds_bytes = TRY(ask(shared_bytes)),
                    .scratch_bytes = TRY(ask(local_bytes)),
                    .vgprs = TRY(ask(registers))};
    const std::vector<std::string> types = parameter_types(*found);
    for (const ArgumentMetadata& argument : found->arguments) {
      kernel->info.parameters.push_back({"", argument.offset, argument.size,
                                         argument.kind == "global_buffer",
                                         types[kernel->info.parameters.size()]});
    }
    // Without asking, a kernel may have only 48 KiB.
    TRY(cuda_->set_function_attribute(kernel->function, max_dynamic_shared,
                                      lds_bytes_ - kernel->info.lds_bytes));
    return {kernel};
  }

  [[nodiscard]] std::vector<std::string> variable_names() const override {
    return contents_.variables;
  }

  Result<std::span<std::byte>> variable(std::string_view name) override {
    void* address = nullptr;
    std::size_t size = 0;
    const Code code = cuda_->get_global.raw(&address, &size, module_, std::string(name).c_str());
    if (code == not_found) return no_such_variable(name);
    if (code != success) return call_failed(cuda_->get_global.name, code);
    return std::span(static_cast<std::byte*>(address), size);
  }

 private:
  [[nodiscard]] Diagnostic no_such_variable(std::string_view name) const {
    const auto guess = nearest(name, contents_.variables, 2);
    return {Status::not_found, "variable-not-found", cat(name_, " has no variable ", quote(name)),
            guess ? cat("did you mean ", quote(*guess), '?')
                  : "see what it has with `wavekiln inspect`"};
  }

  Context cuda_;
  std::string name_;
  nvidia::Contents contents_;
  std::uint32_t lds_bytes_;
  Handle module_ = nullptr;
};

}  // namespace

Result<std::shared_ptr<backend::Module>> load_cuda_module(Context cuda, const DeviceInfo& device,
                                                          ByteView image, std::string_view name) {
  if (!nvidia::is_image(image)) {
    return Diagnostic{Status::invalid_image, "not-a-code-object",
                      cat(name, " is not PTX, a cubin or a fatbin, as ", device.id, " needs"),
                      cat("build it with --target ", device.target)};
  }
  const NvidiaTarget target = TRY(NvidiaTarget::parse(device.target));
  const std::vector<nvidia::Code> code = TRY(nvidia::code_in(image, name));
  const nvidia::Code* chosen = TRY(nvidia::choose_code(code, target, name));
  const auto module = std::make_shared<CudaModule>(
      cuda, name, TRY(nvidia::contents_of(*chosen, name)), device.lds_bytes);
  TRY(module->load(image));
  return {module};
}

}  // namespace wavekiln::cuda
