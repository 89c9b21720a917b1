#include "emu/codegen/host_code.h"

#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/ADCE.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>

#include "emu/codegen/fit_to_avx2.h"
#include "emu/codegen/packed_masks.h"
#include "emu/codegen/paired_products.h"
#include "emu/codegen/semantic_library.h"
#include "emu/codegen/whole_pairs.h"
#include "emu/codegen/widened_halves.h"
#include "support/text.h"

namespace wavekiln::emu::jit {
namespace {

using namespace llvm;

// The text comes first in the object, and so in the image.
Result<std::string> link(const object::ObjectFile& object) {
  std::string image;
  std::map<object::SectionRef, u64> places;
  for (const object::ELFSectionRef section : object.sections()) {
    if ((section.getFlags() & ELF::SHF_ALLOC) == 0) continue;
    image.resize(alignTo(image.size(), section.getAlignment()));
    places[section] = image.size();
    image += cantFail(section.getContents());
  }
  for (const object::SectionRef section : object.sections()) {
    for (const object::ELFRelocationRef relocation : section.relocations()) {
      const object::SymbolRef symbol = *relocation.getSymbol();
      const object::section_iterator holder = cantFail(symbol.getSection());
      if (holder == object.section_end() || relocation.getType() != ELF::R_X86_64_PC32)
        return refusal(cat("the code refers to ", quote(cantFail(symbol.getName()))));
      const u64 at = places[*cantFail(section.getRelocatedSection())] + relocation.getOffset();
      const u64 to =
          places[*holder] + cantFail(symbol.getValue()) + cantFail(relocation.getAddend());
      store(&image[at], static_cast<u32>(to - at));
    }
  }
  return image;
}

}  // namespace

HostCodeGenerator::HostCodeGenerator(HostSimd simd) : simd_(simd) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  // A loop over a few batches has too few rounds to repay these. The first would move constants to
  // the stack before it, and the second costs a twentieth of the time.
  for (const char* option : {"disable-machine-licm", "disable-lsr"})
    cl::getRegisteredOptions()[option]->addOccurrence(0, option, "true");
  const Triple triple("x86_64-unknown-linux-gnu");
  TargetOptions options;
  options.AllowFPOpFusion = FPOpFusion::Strict;
  std::string error;
  machine_.reset(
      TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(triple, simd == HostSimd::avx512 ? "x86-64-v4" : "x86-64-v3", "",
                                options, Reloc::PIC_, CodeModel::Small, CodeGenOptLevel::Less));
  machine_->addPassesToEmitFile(code_passes_, object_stream_, nullptr, CodeGenFileType::ObjectFile);
}

std::unique_ptr<Module> HostCodeGenerator::new_module(LLVMContext& context) const {
  auto module = std::make_unique<Module>("segment", context);
  module->setTargetTriple(machine_->getTargetTriple());
  module->setDataLayout(machine_->createDataLayout());
  return module;
}

// The semantic functions were optimised when wavekiln was built, so only their seams are left.
void HostCodeGenerator::optimise(Module& module, bool is_region) const {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager call_graph;
  ModuleAnalysisManager modules;
  PassBuilder builder(machine_.get());
  builder.registerModuleAnalyses(modules);
  builder.registerFunctionAnalyses(functions);
  builder.crossRegisterProxies(loops, functions, call_graph, modules);

  FunctionPassManager passes;
  passes.addPass(SimplifyCFGPass());
  passes.addPass(SROAPass(SROAOptions::PreserveCFG));
  passes.addPass(ADCEPass());
  passes.addPass(EarlyCSEPass());
  if (is_region) {
    passes.addPass(KeepPairsWhole());
    passes.addPass(KeepMasksPacked());
    passes.addPass(ADCEPass());
  }
  passes.addPass(InstCombinePass());
  passes.addPass(SimplifyCFGPass());
  createModuleToFunctionPassAdaptor(std::move(passes)).run(module, modules);
}

Result<std::string> HostCodeGenerator::image_of(Module& module, bool is_region) {
  if (verifyModule(module, &errs())) return refusal("the IR is not valid");
  optimise(module, is_region);
  widen_halves(*module.begin());
  if (simd_ == HostSimd::avx2) fit_to_avx2(*module.begin());
  pair_products(*module.begin(), simd_);
  if (verifyModule(module, &errs())) return refusal("the rewritten IR is not valid");
  object_.clear();
  code_passes_.run(module);
  return link(*cantFail(object::ObjectFile::createELFObjectFile({object_, "segment"})));
}

bool may_be_miscompiled(std::string_view image) {
  for (std::size_t at = 0; at + 6 <= image.size(); ++at) {
    const auto [evex, map, prefix, masking, opcode, mod_rm] = load<std::array<u8, 6>>(&image[at]);
    const bool is_ternary_logic = evex == 0x62 && map % 8 == 3 && prefix % 4 == 1 && opcode == 0x25;
    if (is_ternary_logic && masking % 8 != 0 && mod_rm >> 6 != 3) return true;
  }
  return false;
}

}  // namespace wavekiln::emu::jit
