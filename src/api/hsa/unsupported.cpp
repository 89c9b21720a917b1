// A weak definition of every exported function, so that any program starts.
#include "api/hsa/api_call.h"

namespace wavekiln::hsa {

#define EXPORT(name)                                           \
  HSA_API __attribute__((weak)) Code stub_##name() asm(#name); \
  Code stub_##name() { return finish_call(#name, not_implemented(#name)); }
#include "exports.inc"

}  // namespace wavekiln::hsa
