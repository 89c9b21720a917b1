// A weak definition of every exported function, so that any program starts.
#include <cstdio>

namespace {

// Both libraries have this number for it.
constexpr int not_supported = 2;

int refuse(const char* function) {
  std::fprintf(stderr, "wavekiln: an emulated device has no answer to %s\n", function);
  return not_supported;
}

}  // namespace

#define EXPORT(name)                                                                    \
  extern "C" __attribute__((weak, visibility("default"))) int stub_##name() asm(#name); \
  int stub_##name() { return refuse(#name); }
#include "exports.inc"
