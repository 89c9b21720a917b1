// Code must not move under a distance that a listing could not give as a label.
#pragma once

#include "edit/disasm/outline.h"

namespace wavekiln {

struct LayoutChange {
  const CodeObject& old;
  const CodeObject& edited;
  bool keeps_addresses;  // Of every section and symbol.
  int listing_format;    // The oldest among the listings that made the edit.
};

Result<> check_layout(const LayoutChange& change, disasm::Dictionaries& dictionaries);

// For code that was not listed from the object, and whose pieces are about to be taken apart.
Result<> check_separable(const disasm::Outline& outline);

}  // namespace wavekiln
