#include "api/hip/release.h"

namespace wavekiln::hip {

int release() { return WAVEKILN_HIP_RELEASE; }

}  // namespace wavekiln::hip
