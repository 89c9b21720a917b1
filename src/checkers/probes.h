// The steps that the checkers add to a kernel.
#pragma once

#include "checkers/observer.h"

namespace wavekiln::checkers {

std::unique_ptr<KernelObserver> make_probes(Observer& observer, std::shared_ptr<KernelSites> sites);

}  // namespace wavekiln::checkers
