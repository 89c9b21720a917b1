#include "emu/codegen/semantic_library.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Demangle/Demangle.h>

#include "support/text.h"

// The build makes this file from the sources that name semantic functions.
asm(".pushsection .rodata\n"
    ".p2align 4\n"
    "wavekiln_semantics: .incbin \"" WAVEKILN_SEMANTICS_FILE
    "\"\n"
    "wavekiln_semantics_end:\n"
    ".popsection");
extern "C" const char wavekiln_semantics[], wavekiln_semantics_end[];

namespace wavekiln::emu::jit {

Diagnostic refusal(std::string reason) {
  return {Status::not_supported, "unsupported", std::move(reason), ""};
}

// A type is mangled as N<scope>E, and its member `value` as _ZN<scope>5valueE<parameters>.
SemanticLibrary::SemanticLibrary(llvm::LLVMContext& context) {
  const llvm::StringRef bitcode(wavekiln_semantics, wavekiln_semantics_end - wavekiln_semantics);
  module_ = llvm::cantFail(llvm::getLazyBitcodeModule({bitcode, "semantics"}, context));
  for (llvm::Function& function : *module_) {
    llvm::StringRef name = function.getName();
    if (!name.consume_front("_Z")) continue;
    llvm::StringRef scope = name.take_front(name.rfind('E'));
    const bool is_value = scope.consume_back("5value");
    if (!is_value && !scope.consume_back("4flag")) continue;
    Entry& entry = entries_[scope];
    llvm::Function*& member = is_value ? entry.members.value : entry.members.flag;
    entry.is_ambiguous |= std::exchange(member, &function) != nullptr;
  }
}

Result<SemanticFunction> SemanticLibrary::find(std::string_view type_name) {
  const auto found = entries_.find(llvm::StringRef(type_name).drop_back());
  if (found == entries_.end() || found->second.is_ambiguous)
    return refusal(cat("the bitcode has no one ", llvm::demangle(cat("_ZTS", type_name))));
  const SemanticFunction members = found->second.members;
  llvm::cantFail(members.value->materialize());
  llvm::cantFail(members.flag->materialize());
  return members;
}

}  // namespace wavekiln::emu::jit
