// One suite for every backend. $CONFORMANCE_DEVICE names the device to run it on.
#pragma once

#include <wavekiln/wavekiln.h>

#include <cstdlib>
#include <regex>
#include <vector>

#include "support/expect.h"

namespace wavekiln {

inline std::string device_under_test() {
  const char* id = std::getenv("CONFORMANCE_DEVICE");
  return id != nullptr ? id : "emu:gfx906";
}

inline Device open_device_under_test() { return open_device(device_under_test()).value(); }
inline bool is_nvidia() { return device_under_test().starts_with("cuda"); }

// Translates IR that is written for AMD, as far as these tests need.
inline Source for_device(Source source) {
  if (!is_nvidia()) return source;
  const std::pair<const char*, const char*> spellings[] = {
      {"amdgcn-amd-amdhsa", "nvptx64-nvidia-cuda"},
      {"amdgpu_kernel", "ptx_kernel"},
      {"amdgcn.workgroup.id", "nvvm.read.ptx.sreg.ctaid"},
      {"amdgcn.workitem.id", "nvvm.read.ptx.sreg.tid"},
      {"%packet = [^]*%size = [^\n]*", "%size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()"},
      {"amdgcn.s.barrier..", "nvvm.barrier.cta.sync.aligned.all(i32 0)"},
      {R"("amdgpu-flat-work-group-size"="1,)", R"("nvvm.maxntid"=")"},
      {R"(syncscope."workgroup".)", R"(syncscope("block"))"},
      {R"((, | )addrspace.5.)", ""}};
  for (const auto& [amd, nvidia] : spellings)
    source.contents = std::regex_replace(source.contents, std::regex(amd), nvidia);
  return source;
}

inline Binary build_kernels(const CompileOptions& options) {
  return compile(for_device(read_source(TESTS_DIR "/conformance/kernels.ll").value()), options)
      .value();
}

inline std::vector<int> count_up(int size, int step = 1) {
  std::vector<int> values(size);
  for (int index = 0; index < size; ++index) values[index] = index * step;
  return values;
}

struct Conformance : testing::Test {
  Device device = open_device_under_test();
  Module module = device.load(build_kernels({.target = device.info().target})).value();
  Kernel scale = module.kernel("scale").value();
};

}  // namespace wavekiln
