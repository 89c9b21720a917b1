#include "api/hsa/executable.h"

#include "diagnose/descriptor_rules.h"
#include "diagnose/loader_rules.h"
#include "support/per_thread.h"
#include "support/try.h"

namespace wavekiln::hsa {
namespace {

void add_symbols(Executable& executable, const LoadedCode& code) {
  std::unordered_map<std::string_view, const KernelMetadata*> kernels;
  for (const KernelMetadata& kernel : code.object.kernels) kernels.emplace(kernel.symbol, &kernel);
  for (const Symbol& symbol : code.object.symbols) {
    if (!symbol.is_exported || symbol.is_function || symbol.name.empty()) continue;
    const LoadedSymbol& added =
        executable.symbols.emplace_back(&code, &symbol, kernels[symbol.name]);
    executable.by_name.emplace(symbol.name, &added);
  }
}

}  // namespace

Result<std::shared_ptr<LoadedCode>> Loader::load(Executable& executable, Agent& agent,
                                                 ByteView bytes) {
  const Gpu& gpu = *agent.gpu;
  const auto code = std::make_shared<LoadedCode>(
      &executable, &agent, bytes, TRY(select_code(bytes, "the code object", gpu.model.target)));
  code->image = TRY(gpu.machine().load(code->object, gpu.model.target));
  if (!std::ranges::all_of(code->object.kernels, &KernelMetadata::belongs_to_runtime))
    note_kernels_exist();
  add_symbols(executable, *executable.code.emplace_back(code));
  latest() = code;

  const std::scoped_lock lock(mutex_);
  std::erase_if(by_base_, [](const auto& entry) { return entry.second.expired(); });
  by_base_[code->image->base()] = code;
  return code;
}

std::shared_ptr<LoadedCode> Loader::code_holding(u64 address) const {
  const std::scoped_lock lock(mutex_);
  const auto after = by_base_.upper_bound(address);
  auto code = after != by_base_.begin() ? std::prev(after)->second.lock() : nullptr;
  return code && address - code->image->base() < code->image->size() ? code : nullptr;
}

Result<Loader::Found> Loader::kernel_at(const Gpu& gpu, u64 descriptor_address) {
  const std::shared_ptr<LoadedCode> code = code_holding(descriptor_address);
  const emu::Kernel* kernel = TRY(gpu.machine().kernel_at(descriptor_address));
  const std::scoped_lock lock(mutex_);
  if (code && !code->checked_kernels.contains(descriptor_address)) {
    TRY(check_startable(code->object, kernel->metadata));
    code->checked_kernels.insert(descriptor_address);
  }
  return Found{kernel, code};
}

void Loader::unprotect_for(const KernelMetadata& kernel, u64 arguments) const {
  for (const ArgumentMetadata& argument : kernel.arguments) {
    if (argument.size != sizeof(u64) || argument.is_hidden()) continue;
    const auto address = wavekiln::load<u64>(emu::pointer_to(arguments + argument.offset));
    if (const auto code = code_holding(address)) {
      code->agent->gpu->memory().space().change(
          address, [](const emu::Allocation& it) { return it.owner == emu::Owner::module; },
          [](emu::Allocation& it) { it.read_only_bytes = 0; });
    }
  }
}

std::weak_ptr<LoadedCode>& Loader::latest() { return per_thread<std::weak_ptr<LoadedCode>>(); }

}  // namespace wavekiln::hsa
