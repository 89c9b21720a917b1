// `run` and `--format exe` share this one path: the host code becomes an executable, which `run`
// starts from memory. Unlike code in ORC, that can be cached whole, and runs with no LLVM loaded.
#include <dlfcn.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/TargetSelect.h>
#include <mlir/IR/Operation.h>
#include <mlir/IR/SymbolTable.h>
#include <mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/ROCDL/ROCDLToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Export.h>

#include <filesystem>

#include "build/compile/llvm/back_end.h"
#include "build/compile/worker_pool.h"
#include "build/mlir/passes.h"
#include "build/mlir/worker/steps.h"
#include "support/file.h"
#include "support/host.h"
#include "support/program.h"
#include "support/try.h"

namespace mlir::gpu {
void registerOffloadingLLVMTranslationInterfaceExternalModels(DialectRegistry& registry);
}

namespace wavekiln::lowering {
namespace {

constexpr const char* c_main = "wavekiln.main";

// What the C library's start-up file would do, so that none has to be installed: call
// __libc_start_main(main, argc, argv, 0, 0, the loader's clean-up, the stack's end).
constexpr const char* start_up = R"(
  .text
  .globl _start
_start:
  xor %ebp, %ebp
  mov %rdx, %r9
  pop %rsi
  mov %rsp, %rdx
  and $-16, %rsp
  push %rsp
  push %rsp
  xor %r8d, %r8d
  xor %ecx, %ecx
  lea wavekiln.main(%rip), %rdi
  call __libc_start_main@PLT
  hlt
)";

Result<> add_start_up(llvm::Module& module, const std::string& entry_name) {
  llvm::Function* entry = module.getFunction(entry_name);
  if (entry == nullptr || entry->isDeclaration()) {
    return Diagnostic{Status::not_found, "no-entry-point",
                      cat("there is no function ", quote(entry_name), " to start at"),
                      "define it, or name another with --entry"};
  }
  llvm::Type* result = entry->getReturnType();
  if (!entry->arg_empty() || (!result->isVoidTy() && !result->isIntegerTy())) {
    return Diagnostic{Status::compile_failed, "no-entry-point",
                      cat(quote(entry_name), " cannot start a program"),
                      "let it take no arguments, and return nothing or an integer exit status"};
  }
  llvm::IRBuilder<> builder(module.getContext());
  auto* main =
      llvm::Function::Create(llvm::FunctionType::get(builder.getInt32Ty(), /*isVarArg=*/false),
                             llvm::GlobalValue::ExternalLinkage, c_main, module);
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", main));
  llvm::Value* status = builder.CreateCall(entry);
  builder.CreateRet(result->isVoidTy() ? builder.getInt32(0)
                                       : builder.CreateZExtOrTrunc(status, builder.getInt32Ty()));
  module.appendModuleInlineAsm(start_up);
  return {};
}

// The host's code is generated while the device's is still being compiled, so it gets each binary
// and its size from a second object.
void import_binary(llvm::Module& host, const std::string& name) {
  llvm::GlobalVariable* code = host.getNamedGlobal(name + "_binary");
  code->setInitializer(nullptr);
  code->setLinkage(llvm::GlobalValue::ExternalLinkage);
  auto* load = llvm::cast<llvm::CallInst>(code->user_back());
  if (load->getCalledFunction()->getName() != "mgpuModuleLoad") return;
  llvm::IRBuilder<> builder(load);
  llvm::Type* size = builder.getInt64Ty();
  load->setArgOperand(
      1, builder.CreateLoad(size, host.getOrInsertGlobal(name + "_binary.size", size)));
}

void export_binary(llvm::Module& data, const std::string& name, const std::string& code,
                   llvm::StringRef section) {
  const auto define = [&](const std::string& symbol, llvm::Constant* value) {
    auto* global =
        llvm::cast<llvm::GlobalVariable>(data.getOrInsertGlobal(symbol, value->getType()));
    global->setInitializer(value);
    global->setConstant(true);
    global->setAlignment(llvm::Align(8));
    return global;
  };
  // The zero at its end is for PTX.
  define(name + "_binary", llvm::ConstantDataArray::getString(data.getContext(), code))
      ->setSection(section);
  define(name + "_binary.size", llvm::IRBuilder<>(data.getContext()).getInt64(code.size()));
}

Input object_from(llvm::Module& module, const Job& job) {
  const llvm::Triple triple("x86_64-unknown-linux-gnu");
  module.setTargetTriple(triple);
  module.setDataLayout(triple.computeDataLayout());
  return {job.inputs.front().name, generate_code(module, job, {"x86-64-v2"}), Language::object};
}

std::string library_with(const void* function) {
  Dl_info found{};
  dladdr(function, &found);
  return found.dli_fname;
}

Words link_flags(const Job& job) {
  namespace fs = std::filesystem;
  Words flags{"-pie",
              "--dynamic-linker=/lib64/ld-linux-x86-64.so.2",
              "--eh-frame-hdr",
              "--build-id",
              "--export-dynamic",
              "--allow-shlib-undefined",
              "-rpath=$ORIGIN"};
  const auto add = [&](const fs::path& library) {
    append(flags, {library, cat("-rpath=", library.parent_path().string())});
  };
  if (const fs::path sanitizer = WAVEKILN_SANITIZER_RUNTIME; !sanitizer.empty()) add(sanitizer);
  for (const std::string& library : job.mlir.shared_libs) add(library);
  add(installed_path("lib/libwavekiln_mlir.so"));

  flags.emplace_back("--as-needed");
  const fs::path c_library = library_with(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"));
  for (const char* name : {"libc.so.6", "libm.so.6", "libgcc_s.so.1"})
    flags.push_back(c_library.parent_path() / name);
  // These load all of LLVM, so the common functions are in our library too.
  for (const char* name : {"float16_utils", "runner_utils", "c_runner_utils"}) {
    const std::string path = cat(WAVEKILN_MLIR_LIBRARIES, "/libmlir_", name, ".so");
    if (file_exists(path)) flags.push_back(path);
  }
  flags.push_back(cat("-rpath=", WAVEKILN_MLIR_LIBRARIES));
  return flags;
}

void report_link_error(mlir::Operation* root, Diagnostic error) {
  mlir::Operation* where = nullptr;
  if (error.rule == "undefined-symbol") {
    std::string_view name = std::string_view(error.message).substr(error.message.rfind(' ') + 1);
    where = mlir::SymbolTable::lookupSymbolIn(root, name);
    error.detail.clear();
    error.fix =
        name.starts_with("mgpu")
            ? "avoid clusters, tensor maps and sparse operations, which the runtime library lacks"
            : "check the name, or give its library with --shared-libs";
  }
  emit(where != nullptr ? where : root, error);
}

}  // namespace

void register_translations(mlir::DialectRegistry& registry) {
  mlir::registerBuiltinDialectTranslation(registry);
  mlir::registerGPUDialectTranslation(registry);
  mlir::registerLLVMDialectTranslation(registry);
  mlir::registerNVVMDialectTranslation(registry);
  mlir::registerROCDLDialectTranslation(registry);
  mlir::gpu::registerOffloadingLLVMTranslationInterfaceExternalModels(registry);
}

std::optional<std::string> build_host_program(mlir::Operation* root,
                                              std::span<PendingBinary> binaries, const Job& job) {
  if (!check_lowered(root)) return std::nullopt;
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = mlir::translateModuleToLLVMIR(root, context);
  if (!module) return std::nullopt;
  if (const Result<> added = add_start_up(*module, job.mlir.entry); !added) {
    mlir::Operation* entry = mlir::SymbolTable::lookupSymbolIn(root, job.mlir.entry);
    emit(entry != nullptr ? entry : root, added.error());
    return std::nullopt;
  }

  Words sections;
  for (const PendingBinary& binary : binaries) {
    sections.emplace_back(module->getNamedGlobal(binary.name + "_binary")->getSection());
    import_binary(*module, binary.name);
  }
  const Input object = object_from(*module, job);
  llvm::Module data("binaries", context);
  for (const auto& [binary, section] : llvm::zip(binaries, sections)) {
    const std::optional<std::string> code = binary.take();
    if (!code) return std::nullopt;
    export_binary(data, binary.name, *code, section);
  }
  Outcome linked =
      run_on_worker({.inputs = {object, object_from(data, {.inputs = job.inputs, .opt_level = 0})},
                     .last_stage = Stage::program,
                     .llvm_flags = job.llvm_flags,
                     .host_link_flags = link_flags(job)},
                    worker_path());
  if (!linked.error) return std::move(linked.output);
  report_link_error(root, *linked.error);
  return std::nullopt;
}

}  // namespace wavekiln::lowering
