// Applies the rules to a whole file. It takes the loader's steps, but goes on where a load would
// stop, and without a device it takes them for every entry.
#pragma once

#include <optional>

#include "diagnose/finding.h"
#include "formats/container/device_file.h"
#include "formats/target/rocm_release.h"
#include "support/assembly_lines.h"
#include "support/known_findings.h"

namespace wavekiln {

struct Question {
  std::optional<TargetId> device;
  std::optional<RocmRelease> rocm;
  // As HIP is given them. In a host file, where the compiler does that, a C++ name serves too.
  std::vector<std::string> kernels;
  KnownFindings known;
};

struct Examination {
  Findings findings;  // In the file's order.
  std::size_t objects = 0;
  std::size_t kernels = 0;
  std::size_t known = 0;  // The places that were left out.
};

// Takes out the known ones among the findings that are about no instruction, and counts them.
void leave_out_known(Examination& examination, const KnownFindings& known);

// Uses every core, and shows its progress on a terminal.
// `lines` are those of the assembly that the file was just built from, if it was.
Examination examine(const DeviceFile& file, const Question& question,
                    const AssemblyLines* lines = nullptr);

}  // namespace wavekiln
