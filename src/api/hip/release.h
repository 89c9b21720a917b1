#pragma once

namespace wavekiln::hip {

// 5, 6 or 7: whose numbers, layouts and rules this library has where they differ.
int release();

}  // namespace wavekiln::hip
