#include "api/c/descriptions.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include "support/text.h"

namespace wavekiln {
namespace {

namespace json = llvm::json;

std::string text_of(json::Object object) {
  return llvm::formatv("{0}", json::Value(std::move(object)));
}

json::Array list_of(std::span<const std::string> names) {
  json::Array list;
  for (const std::string& name : names) list.push_back(as_utf8(name));
  return list;
}

}  // namespace

std::string json_of(const Device& device) {
  const DeviceInfo info = device.info();
  return text_of(json::Object{{"id", info.id},
                              {"name", as_utf8(info.name)},
                              {"target", info.target},
                              {"memory_bytes", info.memory_bytes},
                              {"compute_units", info.compute_units},
                              {"wave_size", info.wave_size},
                              {"max_workgroup_size", info.max_workgroup_size},
                              {"lds_bytes", info.lds_bytes}});
}

std::string json_of(const Module& module) {
  return text_of(json::Object{{"kernels", list_of(module.kernel_names())},
                              {"variables", list_of(module.variable_names())}});
}

std::string json_of(const Kernel& kernel) {
  const KernelInfo& info = kernel.info();
  return text_of(json::Object{{"name", as_utf8(info.name)},
                              {"parameter_count", info.parameters.size()},
                              {"max_workgroup_size", info.max_workgroup_size},
                              {"lds_bytes", info.lds_bytes},
                              {"scratch_bytes", info.scratch_bytes},
                              {"vgprs", info.vgprs},
                              {"sgprs", info.sgprs},
                              {"wave_size", info.wave_size}});
}

}  // namespace wavekiln
