#include "build/compile/worker/assembler.h"

#include <llvm/MC/MCAsmBackend.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCObjectFileInfo.h>
#include <llvm/MC/MCObjectWriter.h>
#include <llvm/MC/MCParser/MCAsmParser.h>
#include <llvm/MC/MCParser/MCTargetAsmParser.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "build/compile/worker/line_recorder.h"
#include "build/compile/worker/llvm_flags.h"
#include "build/compile/worker/remembering_parser.h"
#include "build/compile/worker/report.h"
#include "formats/object/listing_header.h"
#include "support/text.h"

namespace wavekiln {
namespace {

template <class T>
std::unique_ptr<T> own(T* pointer) {
  return std::unique_ptr<T>(pointer);
}

struct Listener {
  const Assembly& assembly;
  Outcome& outcome;
  LineRecorder* recorder = nullptr;
};

void record_diagnostic(const llvm::SMDiagnostic& diagnostic, void* listener) {
  const auto& [assembly, outcome, recorder] = *static_cast<Listener*>(listener);
  if (recorder != nullptr && recorder->takes(diagnostic)) return;
  Diagnostic found = from_llvm(diagnostic, "syntax");
  found.location = assembly.origin_of(found.location);
  if (found.message == "branch size exceeds simm16") {
    found.rule = "branch-out-of-range";
    found.message = "this branch's target is more than the 128 KiB away that a branch can reach";
    found.fix = "branch to an s_branch placed on the way, or jump with s_getpc_b64 and s_setpc_b64";
  }
  if (found.message == fixed_code_complaint) {
    found.rule = "fixed-layout";
    found.fix =
        "make the edit outside the marked code; or write its distances with labels, and delete "
        "this .if and the listing's origin line";
  }
  record(outcome, std::move(found));
}

void note_included_files(const llvm::SourceMgr& sources, Outcome& outcome) {
  for (unsigned id = sources.getMainFileID() + 1; id <= sources.getNumBuffers(); ++id) {
    const llvm::StringRef name = sources.getMemoryBuffer(id)->getBufferIdentifier();
    if (name == "<instantiation>") continue;
    outcome.dependencies.push_back(name.str());
    outcome.is_cacheable = false;
  }
}

}  // namespace

Result<std::string> assemble(const Assembly& assembly, const TargetId& target, int version,
                             Outcome& outcome, AssemblyLines& lines) {
  const std::string& name = assembly.claims.input;
  llvm::SourceMgr sources(llvm::vfs::getRealFileSystem());
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(assembly.text, name), {});
  sources.setIncludeDirs(assembly.settings.include_folders);
  Listener listener{assembly, outcome};
  sources.setDiagHandler(record_diagnostic, &listener);
  set_assembler_code_object_version(version);

  const TargetId own_target = assembly.own_target(target);
  const llvm::Triple triple(amdgpu_triple);
  std::string unused;
  const llvm::Target& amdgpu = *llvm::TargetRegistry::lookupTarget(triple, unused);
  const llvm::MCTargetOptions options;
  const auto registers = own(amdgpu.createMCRegInfo(triple));
  const auto syntax = own(amdgpu.createMCAsmInfo(*registers, triple, options));
  const auto instructions = own(amdgpu.createMCInstrInfo());
  // By default, LLVM takes halves of registers such as v0.l only for GFX11.
  const std::string features =
      assembly.llvm_features(target) + (own_target.processor->has_true16() ? ",+real-true16" : "");
  const auto subtarget =
      own(amdgpu.createMCSubtargetInfo(triple, own_target.processor->name, features));

  llvm::MCContext context(triple, syntax.get(), registers.get(), subtarget.get(), &sources,
                          &options);
  context.setDiagnosticHandler([&](const llvm::SMDiagnostic& diagnostic, auto&&...) {
    record_diagnostic(diagnostic, &listener);
  });
  if (!assembly.settings.debug_folder.empty()) {
    // The parser drops these lines if the text has .file directives of its own.
    context.setGenDwarfForAssembly(true);
    context.setCompilationDir(assembly.settings.debug_folder);
    context.setGenDwarfRootFile(name, assembly.text);
  }
  const auto file_info = own(amdgpu.createMCObjectFileInfo(context, /*PIC=*/true));
  context.setObjectFileInfo(file_info.get());

  llvm::SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  auto backend = own(amdgpu.createMCAsmBackend(*subtarget, *registers, options));
  auto writer = backend->createObjectWriter(stream);
  auto encoder =
      std::make_unique<LineRecorder>(own(amdgpu.createMCCodeEmitter(*instructions, context)));
  listener.recorder = encoder.get();
  const auto streamer = own(amdgpu.createMCObjectStreamer(
      triple, context, std::move(backend), std::move(writer), std::move(encoder), *subtarget));
  const auto parser = own(llvm::createMCAsmParser(sources, context, *streamer, *syntax));
  const auto target_parser =
      own(amdgpu.createMCAsmParser(*subtarget, *parser, *instructions, options));
  RememberingParser remembering(*target_parser, *instructions, *listener.recorder);
  parser->setTargetParser(assembly.listing ? remembering : *target_parser);
  listener.recorder->watch(*parser);

  for (const AssemblerSymbol& symbol : assembly.settings.symbols)
    context.setSymbolValue(*streamer, symbol.name, symbol.value);
  const bool failed = parser->Run(/*NoInitialTextSection=*/false);
  if (outcome.error) return *outcome.error;
  if (failed) return compile_error("syntax", "the assembler refused the file", "", name);
  note_included_files(sources, outcome);
  lines = listener.recorder->lines_of(assembly);
  return std::string(object);
}

}  // namespace wavekiln
