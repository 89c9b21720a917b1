#pragma once

#include <string>

#include "build/compile/job.h"
#include "formats/object/listing_header.h"

namespace wavekiln {

// Refuses a listing that cannot be built by itself.
Result<> check_buildable(const Input& input, const ListingHeader& header, Stage last_stage);

// Code holds the distance to its data, so it has the bytes it had only if the sections are where
// they were. They are put there as long as none has changed its size.
Result<std::string> link_listing(const Input& object, const ListingHeader& header,
                                 Outcome& outcome);

}  // namespace wavekiln
