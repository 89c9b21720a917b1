#pragma once

namespace wavekiln::hip {

// 5 or 6: whose numbers and layouts this library has where the two differ.
int release();

}  // namespace wavekiln::hip
