#include "build/compile/llvm/back_end.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/StandardInstrumentations.h>
#include <llvm/Target/TargetMachine.h>

#include "build/compile/llvm/workarounds.h"

namespace wavekiln {
namespace {

std::unique_ptr<llvm::TargetMachine> make_machine(const llvm::Triple& triple,
                                                  const Machine& machine, int level) {
  std::string unused;
  llvm::TargetOptions options;
  options.UseInitArray = true;  // The kernel that runs constructors does not look in .ctors.
  options.MCOptions.AsmVerbose = true;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, unused)
          ->createTargetMachine(triple, machine.processor, machine.features, options,
                                llvm::Reloc::PIC_, std::nullopt,
                                static_cast<llvm::CodeGenOptLevel>(level)));
}

// Setting a target up takes a quarter of a small build, so a worker keeps its last.
llvm::TargetMachine& machine_for(const llvm::Triple& triple, const Machine& wanted, int level) {
  static std::tuple<std::string, std::string, std::string, int> last_key;
  static std::unique_ptr<llvm::TargetMachine> last;
  const std::tuple key(triple.str(), wanted.processor, wanted.features, level);
  if (!last || key != last_key) last = make_machine(triple, wanted, level);
  last_key = key;
  return *last;
}

void optimise(llvm::Module& module, llvm::TargetMachine& machine, int level) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graph;
  llvm::ModuleAnalysisManager modules;

  // These make flags such as -print-after-all work, and respect optnone.
  llvm::PassInstrumentationCallbacks callbacks;
  llvm::StandardInstrumentations instrumentation(module.getContext(), /*DebugLogging=*/false);
  instrumentation.registerCallbacks(callbacks, &modules);

  llvm::PipelineTuningOptions tuning;
  tuning.SLPVectorization = level > 1;  // It is what finds packed math.
  llvm::PassBuilder builder(&machine, tuning, std::nullopt, &callbacks);
  add_workarounds(builder);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(call_graph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, call_graph, modules);

  using Level = llvm::OptimizationLevel;
  const std::array levels{Level::O0, Level::O1, Level::O2, Level::O3};
  builder.buildPerModuleDefaultPipeline(levels.at(level)).run(module, modules);
}

}  // namespace

std::string generate_code(llvm::Module& module, const Job& job, const Machine& wanted) {
  llvm::TargetMachine& machine = machine_for(module.getTargetTriple(), wanted, job.opt_level);
  optimise(module, machine, job.opt_level);

  llvm::SmallString<0> output;
  llvm::raw_svector_ostream stream(output);
  if (job.last_stage == Stage::optimised_ir) {
    module.print(stream, nullptr);
  } else if (job.last_stage == Stage::bitcode) {
    llvm::WriteBitcodeToFile(module, stream);
  } else {
    llvm::legacy::PassManager passes;
    passes.add(new llvm::TargetLibraryInfoWrapperPass(module.getTargetTriple()));
    machine.addPassesToEmitFile(passes, stream, nullptr,
                                job.last_stage == Stage::assembly
                                    ? llvm::CodeGenFileType::AssemblyFile
                                    : llvm::CodeGenFileType::ObjectFile);
    passes.run(module);
  }
  return std::string(output);
}

}  // namespace wavekiln
