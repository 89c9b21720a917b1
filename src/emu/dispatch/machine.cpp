#include "emu/dispatch/machine.h"

#include "emu/dispatch/dispatch.h"
#include "support/host.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::emu {
namespace {

template <class T>
Result<T> positive_setting(const char* name, T otherwise, T most) {
  const std::string text = environment(name);
  if (text.empty()) return otherwise;
  const auto value = parse_number<T>(text);
  if (value && *value > 0 && *value <= most) return *value;
  return Diagnostic{Status::invalid_argument, "bad-option", cat(name, " is ", quote(text)),
                    cat("set it to a positive number up to ", static_cast<u64>(most))};
}

Result<Inspection> wanted_inspection() {
  const std::string wanted = environment("WAVEKILN_EMU_MICRO_OPS");
  if (wanted.empty()) return Inspection::none;
  if (wanted == "verify") return Inspection::verify;
  if (wanted == "print") return Inspection::print;
  return Diagnostic{Status::invalid_argument, "bad-option",
                    cat("WAVEKILN_EMU_MICRO_OPS is ", quote(wanted)), "set it to verify or print"};
}

const KernelMetadata* kernel_described_at(u64 address, const CodeObject& object) {
  for (const Symbol& symbol : object.symbols) {
    if (symbol.address != address || !symbol.is_defined) continue;
    const auto found = std::ranges::find(object.kernels, symbol.name, &KernelMetadata::symbol);
    if (found != object.kernels.end()) return &*found;
  }
  return nullptr;
}

}  // namespace

Result<Machine::Settings> Machine::Settings::from_environment(u64 usual_memory_bytes) {
  const HostSimd simd = TRY(choose_host_simd());
  const unsigned threads = TRY(positive_setting("WAVEKILN_EMU_THREADS", usable_cores(), 1024U));
  const double seconds = TRY(positive_setting("WAVEKILN_EMU_DEADLOCK_SECONDS", 2.0, 1e6));
  const u64 mebibytes =
      TRY(positive_setting("WAVEKILN_EMU_MEMORY_MIB", usual_memory_bytes >> 20, u64{1} << 20));
  return Settings{simd,
                  threads,
                  std::chrono::duration<double>(seconds),
                  mebibytes << 20,
                  TRY(wanted_inspection()),
                  TRY(jit::wanted_policy())};
}

Result<Machine::LoadedImage> Machine::load(const CodeObject& object, const TargetId& device) {
  return LoadedImage(TRY(Image::load(object, device, memory_, images_)).release(),
                     [this](Image* image) { unload(image); });
}

void Machine::unload(Image* image) {
  const std::unique_ptr<Image> owned(image);
  const std::scoped_lock lock(kernels_mutex_);
  kernels_.erase(kernels_.lower_bound(image->base()),
                 kernels_.lower_bound(image->base() + image->size()));
}

Result<const Kernel*> Machine::kernel_at(u64 descriptor_address) {
  const std::scoped_lock lock(kernels_mutex_);
  if (const auto known = kernels_.find(descriptor_address); known != kernels_.end())
    return &known->second;

  const Image* image = images_.holding(descriptor_address).value_or(LoadedImages::Entry{}).image;
  const KernelMetadata* metadata =
      image != nullptr ? kernel_described_at(descriptor_address - image->base(), image->object())
                       : nullptr;
  if (metadata == nullptr) {
    return Diagnostic{Status::invalid_launch, "bad-packet",
                      cat("no loaded kernel has its descriptor at ", hex(descriptor_address)),
                      "give the address of the kernel's .kd symbol, and keep its module loaded"};
  }
  const Translator translator{
      .simd = settings_.simd,
      .inspection = settings_.inspection,
      .compiler = compiler_.policy() != jit::Policy::off ? &compiler_ : nullptr};
  Kernel kernel = TRY(Kernel::load(*image, *metadata, descriptor_address, translator,
                                   settings_.observe ? settings_.observe(*metadata) : nullptr));
  return &kernels_.emplace(descriptor_address, std::move(kernel)).first->second;
}

Result<> Machine::run(const Launch& launch) {
  Dispatch dispatch(*this, launch);
  while (true) {
    const Stop stop = dispatch.run();
    if (stop.fault) return *stop.fault;
    if (stop.reason == Stop::Reason::finished) return {};
    if (stop.reason == Stop::Reason::trapped) continue;
    return Diagnostic{Status::kernel_fault, "cancelled",
                      "the launch of " + launch.describe() + " was cancelled",
                      "do not rely on what it has written"};
  }
}

}  // namespace wavekiln::emu
