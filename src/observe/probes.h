// The micro-ops that the checkers add to a kernel.
#pragma once

#include "observe/observer.h"

namespace wavekiln::observe {

std::unique_ptr<KernelObserver> make_probes(Observer& observer, const KernelMetadata& kernel,
                                            std::shared_ptr<KernelSites> sites);

}  // namespace wavekiln::observe
