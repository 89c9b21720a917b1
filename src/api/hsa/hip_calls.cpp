// Explains what AMD's HIP refuses by itself. See api/auditor/hip_call.h.
#include <cstdio>

#include "api/auditor/hip_call.h"
#include "api/hsa/runtime.h"
#include "diagnose/loader_rules.h"
#include "diagnose/lookup.h"
#include "formats/container/host_file.h"
#include "formats/container/image_size.h"
#include "support/file.h"

namespace wavekiln::hsa {
namespace {

// Libraries look for a kernel in each of their modules, and for a file under several names.
constexpr unsigned most_misses_explained = 3;

template <class T>
const T* pointer(std::uintptr_t word) {
  return reinterpret_cast<const T*>(emu::pointer_to(word));
}

Result<> check_loads(ByteView image, std::string_view name) {
  for (const VisibleDevice& device : TRY(visible_devices()))
    TRY(select_code(image, name, device.model_or_default().target));
  return {};
}

Result<> check_loads_at(const std::byte* image, std::string_view name) {
  return check_loads(first_image_in({image, accessible_bytes(image, SIZE_MAX, false)}), name);
}

class Explainer {
 public:
  void note(const HipCall& call) {
    const std::scoped_lock lock(mutex_);
    const auto [first, second, third, fourth] = call.arguments;
    const bool has_failed = static_cast<int>(call.result) != 0;
    switch (call.kind) {
      case HipCall::Kind::register_binary: return note_binary(call);
      case HipCall::Kind::register_kernel:
        note_kernels_exist();
        kernels_[second] = binaries_[first];
        return;
      case HipCall::Kind::load_file:
      case HipCall::Kind::load_image:
        if (has_failed && second != 0) explain_miss(call, why_not_loaded(call));
        if (!has_failed) modules_[*pointer<std::uintptr_t>(first)] = Loader::latest();
        return;
      case HipCall::Kind::find_kernel:
        if (has_failed && third != 0)
          explain_miss(call, why_not_found(second, pointer<char>(third)));
        // A miss that is followed by a hit was a step of a search.
        if (!has_failed && misses_ > 0) misses_ = most_misses_explained;
        return;
      case HipCall::Kind::launch_registered:
      case HipCall::Kind::launch_found:
        if (has_failed) note_refused_launch(call);
        return;
    }
  }

 private:
  static void explain(const HipCall& call, const Diagnostic& reason) {
    std::fprintf(stderr, "wavekiln: %s returns %d\n%s\n", call.function,
                 static_cast<int>(call.result), reason.to_string().c_str());
  }

  void explain_miss(const HipCall& call, const Result<>& reason) {
    if (!reason && misses_++ < most_misses_explained) explain(call, reason.error());
  }

  void note_binary(const HipCall& call) {
    struct Record {
      std::array<char, 4> magic;
      u32 version;
      const std::byte* image;
    };
    const Record& record = *pointer<Record>(call.arguments[0]);
    if (std::string_view(record.magic.data(), record.magic.size()) != record_magic) return;
    binaries_[call.result] = record.image;
    // ROCm 5 aborts when it starts, so there is no call to explain afterwards.
    if (call.release != 5 || misses_ > 0) return;
    if (const Result<> loads = check_loads_at(record.image, "the program"); !loads) {
      std::fprintf(stderr, "wavekiln: HIP will not start\n%s\n", loads.error().to_string().c_str());
      ++misses_;
    }
  }

  static Result<> why_not_loaded(const HipCall& call) {
    if (call.kind == HipCall::Kind::load_image)
      return check_loads_at(pointer<std::byte>(call.arguments[1]), "the module");
    const char* path = pointer<char>(call.arguments[1]);
    return check_loads(as_bytes(TRY(read_file(path))), quote(path));
  }

  Result<> why_not_found(std::uintptr_t module, const char* name) {
    if (misses_ >= most_misses_explained) return {};
    if (const auto code = modules_[module].lock()) TRY(look_up_kernel(code->object, name));
    return {};
  }

  void note_refused_launch(const HipCall& call) {
    const auto binary = kernels_.find(call.arguments[0]);
    const Result<> loads = binary != kernels_.end() && binary->second != nullptr
                               ? check_loads_at(binary->second, "the program")
                               : Result<>();
    if (!loads) explain(call, loads.error());
    note_refused_call(loads ? Diagnostic{.message = cat(call.function, " returns ",
                                                        static_cast<int>(call.result)),
                                         .fix = "check its arguments"}
                            : loads.error(),
                      /*is_printed=*/!loads);
  }

  std::mutex mutex_;
  std::unordered_map<std::uintptr_t, const std::byte*> binaries_;  // By HIP's handle.
  std::unordered_map<std::uintptr_t, const std::byte*> kernels_;   // By the host's address.
  std::unordered_map<std::uintptr_t, std::weak_ptr<LoadedCode>> modules_;
  unsigned misses_ = 0;
};

}  // namespace

HSA_API void wavekiln_note_hip_call(const HipCall& call) {
  // Never destroyed, since programs call HIP during exit.
  static Explainer& explainer = *new Explainer;
  explainer.note(call);
}

}  // namespace wavekiln::hsa
