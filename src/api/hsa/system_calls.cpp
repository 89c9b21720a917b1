// Starting and stopping, and what is true of the whole system.
#include "api/hsa/extensions.h"

namespace wavekiln::hsa {
namespace {

// A device with no texture unit lists it too, as an MI300 does, and has room for no image.
constexpr u16 images = 1;
constexpr u16 profiler = 0x200;
constexpr u16 loader = 0x201;

bool has_extension(u16 extension, u16 major) {
  return (extension == images || extension == loader || extension == profiler) && major == 1;
}

bool all_have_xnack(const Runtime& runtime) {
  return std::ranges::all_of(runtime.agents, [](const Agent& agent) {
    return !agent.gpu || agent.gpu->model.target.xnack == Setting::on;
  });
}

}  // namespace

std::array<u8, 128> extension_bits() {
  std::array<u8, 128> bits{};
  for (const u16 extension : {images, profiler, loader}) bits[extension / 8] |= 1 << extension % 8;
  return bits;
}

HSA_API Code hsa_init() {
  const Result<Runtime*> runtime = Runtime::start();
  if (!runtime) return finish_call(__func__, runtime.error());
  ++runtime.value()->users;
  return Code::success;
}

HSA_API Code hsa_shut_down() {
  return api_call([](Runtime& runtime) {
    --runtime.users;
    return Code::success;
  });
}

HSA_API Code hsa_status_string(Code code, const char** text) {
  return name_of(code) != nullptr ? give<const char*>(text, name_of(code)) : Code::invalid_argument;
}

HSA_API Code hsa_system_get_info(u32 attribute, void* out) {
  return api_call([&](Runtime& runtime) -> Reply {
    switch (attribute) {
      case 0: return give<u16>(out, 1);  // The version of ROCm 6.4's runtime, 1.15.
      case 1: return give<u16>(out, 15);
      case 2: return give<u64>(out, timestamp());
      case 3: return give<u64>(out, 1'000'000'000);
      case 4: return give<u64>(out, UINT64_MAX);  // The longest wait.
      case 5: return give<u32>(out, 0);           // Little-endian,
      case 6: return give<u32>(out, 1);           // with addresses of 64 bits.
      case 7: return give<decltype(extension_bits())>(out, extension_bits());
      case 0x200: return give<const char*>(out, "wavekiln");
      case 0x201:                                // Memory that migrates,
      case 0x205: return give<bool>(out, true);  // and virtual memory.
      case 0x202:                                // Kernels reach pageable memory,
      case 0x206: return give<bool>(out, all_have_xnack(runtime));  // by xnack.
      case 0x203:                                                   // mwaitx
      case 0x204: return give<bool>(out, false);                    // and dma-buf.
      case 0x207: return give<u16>(out, 1);  // The version of AMD's extensions.
      case 0x208: return give<u16>(out, 7);
      default: return unknown_attribute("system", attribute);
    }
  });
}

HSA_API Code hsa_system_extension_supported(u16 extension, u16 major, u16 /*minor*/, bool* has) {
  return give<bool>(has, has_extension(extension, major));
}

HSA_API Code hsa_system_major_extension_supported(u16 extension, u16 major, u16* minor, bool* has) {
  give<u16>(minor, 0);
  return hsa_system_extension_supported(extension, major, 0, has);
}

HSA_API Code hsa_agent_extension_supported(u16 extension, const Agent* /*agent*/, u16 major,
                                           u16 minor, bool* has) {
  return hsa_system_extension_supported(extension, major, minor, has);
}

HSA_API Code hsa_agent_major_extension_supported(u16 extension, const Agent* /*agent*/, u16 major,
                                                 u16* minor, bool* has) {
  return hsa_system_major_extension_supported(extension, major, minor, has);
}

// Runtimes ask for tables just to learn whether they exist, so a miss is not explained.
HSA_API Code hsa_system_get_major_extension_table(u16 extension, u16 major, std::size_t size,
                                                  void* table) {
  if (table == nullptr || size == 0) return Code::invalid_argument;
  if ((extension != loader && extension != images) || major != 1) return Code::error;
  const std::span<void* const> functions =
      extension == images ? image_extension() : loader_extension();
  std::memcpy(table, static_cast<const void*>(functions.data()),
              std::min(size, functions.size_bytes()));
  return Code::success;
}

HSA_API Code hsa_system_get_extension_table(u16 extension, u16 major, u16 minor, void* table) {
  constexpr std::array<std::size_t, 4> functions{3, 5, 6, 7};
  constexpr std::size_t image_functions = 10;
  if (minor >= functions.size()) return Code::error;
  return hsa_system_get_major_extension_table(
      extension, major, (extension == images ? image_functions : functions[minor]) * sizeof table,
      table);
}

HSA_API Code hsa_amd_register_system_event_handler(Code (*handler)(const Runtime::FaultEvent*,
                                                                   void*),
                                                   void* data) {
  return api_call([&](Runtime& runtime) {
    if (handler == nullptr) return Code::invalid_argument;
    runtime.add_fault_handler([=](const Runtime::FaultEvent& it) { return handler(&it, data); });
    return Code::success;
  });
}

// It logs the packets of ROCm's own copy kernels, and this library has none.
HSA_API Code hsa_amd_enable_logging(const u8* /*flags*/, void* /*file*/) { return Code::success; }

}  // namespace wavekiln::hsa
