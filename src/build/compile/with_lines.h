#pragma once

#include "support/assembly_lines.h"
#include "wavekiln/compile.h"

namespace wavekiln {

// As `compile`. If the source is assembly, it also says where each instruction came from.
Result<Binary> compile_with_lines(const Source& source, const CompileOptions& options,
                                  AssemblyLines& lines);

}  // namespace wavekiln
