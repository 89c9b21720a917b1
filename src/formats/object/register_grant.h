// A descriptor grants registers in blocks. Code that names one beyond its grant reads zeros or
// another wave's values, and the hardware says nothing.
#pragma once

#include "formats/object/descriptor.h"
#include "formats/object/metadata.h"
#include "formats/target/processor.h"

namespace wavekiln {

// Each is one more than the highest register's number.
struct RegisterCounts {
  unsigned vgprs = 0;
  unsigned agprs = 0;
  unsigned sgprs = 0;  // With those at the top that VCC, XNACK_MASK and FLAT_SCRATCH stand for.

  // As .amdhsa_next_free_vgpr and the metadata's .vgpr_count give it.
  [[nodiscard]] unsigned vector_total(const Processor& processor) const;

  bool operator==(const RegisterCounts&) const = default;
};

inline constexpr unsigned sgpr_block = 8;

RegisterCounts granted_by(const KernelDescriptor& descriptor, const Processor& processor);
// Raises the grant as little as it can. False if no descriptor can grant that many.
bool grant(KernelDescriptor& descriptor, const RegisterCounts& wanted, const Processor& processor);

// The same, and also raises the counts in the kernel's metadata.
bool raise_registers(KernelDescriptor& descriptor, KernelMetadata& kernel,
                     const RegisterCounts& wanted, const Processor& processor);

unsigned special_sgprs(const Processor& processor, bool vcc, bool xnack_mask, bool flat_scratch);

}  // namespace wavekiln
