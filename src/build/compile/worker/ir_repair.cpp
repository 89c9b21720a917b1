#include "build/compile/worker/ir_repair.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/AMDGPUAddrSpace.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "build/compile/llvm/workarounds.h"
#include "build/compile/worker/report.h"
#include "support/text.h"

namespace wavekiln {
namespace {

namespace space = llvm::AMDGPUAS;

bool is_kernel(const llvm::Function& function) {
  const auto convention = function.getCallingConv();
  return !function.isDeclaration() && (convention == llvm::CallingConv::AMDGPU_KERNEL ||
                                       convention == llvm::CallingConv::PTX_Kernel ||
                                       convention == llvm::CallingConv::SPIR_KERNEL);
}

bool asks_for_waves_of(const llvm::Function& function, unsigned lanes) {
  return function.getFnAttribute("target-features")
      .getValueAsString()
      .contains(cat("+wavefrontsize", lanes));
}

void move_to_private(llvm::AllocaInst& generic) {
  auto* moved =
      new llvm::AllocaInst(generic.getAllocatedType(), space::PRIVATE_ADDRESS,
                           generic.getArraySize(), generic.getAlign(), "", generic.getIterator());
  moved->takeName(&generic);
  // Lifetime markers may name only an alloca itself, and are only hints.
  for (llvm::User* user : llvm::make_early_inc_range(generic.users())) {
    if (auto* marker = llvm::dyn_cast<llvm::LifetimeIntrinsic>(user)) marker->eraseFromParent();
  }
  generic.replaceAllUsesWith(
      new llvm::AddrSpaceCastInst(moved, generic.getType(), "", generic.getIterator()));
  generic.eraseFromParent();
}

void move_to_global(llvm::GlobalVariable& generic) {
  auto* moved = new llvm::GlobalVariable(
      *generic.getParent(), generic.getValueType(), generic.isConstant(), generic.getLinkage(),
      generic.hasInitializer() ? generic.getInitializer() : nullptr, "", &generic,
      generic.getThreadLocalMode(), space::GLOBAL_ADDRESS);
  moved->copyAttributesFrom(&generic);
  moved->copyMetadata(&generic, 0);
  moved->setComdat(generic.getComdat());
  moved->takeName(&generic);
  generic.replaceAllUsesWith(llvm::ConstantExpr::getAddrSpaceCast(moved, generic.getType()));
  generic.eraseFromParent();
}

std::vector<std::string> defined_functions(const llvm::Module& module) {
  std::vector<std::string> names;
  for (const llvm::Function& function : module) {
    if (!function.isDeclaration()) names.push_back(function.getName().str());
  }
  return names;
}

Diagnostic no_such_function(const llvm::Module& module, const std::string& name) {
  const std::vector<std::string> names = defined_functions(module);
  const auto guess = nearest(name, names, 3);
  return compile_error("kernel-not-found", cat("the IR defines no function named ", quote(name)),
                       guess ? cat("did you mean ", quote(*guess), '?')
                             : "give --kernel the name that follows '@' in a define line");
}

llvm::StringRef name_of(const llvm::Type& type) {
  if (type.isHalfTy()) return "half";
  if (type.isFloatTy()) return "float";
  if (type.isDoubleTy()) return "double";
  if (type.isIntegerTy(16)) return "short";
  if (type.isIntegerTy(32)) return "int";
  return type.isIntegerTy(64) ? "long" : "";
}

}  // namespace

void move_to_gpu_address_spaces(llvm::Module& module) {
  std::vector<llvm::AllocaInst*> allocas;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* alloca = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
      if (alloca != nullptr && alloca->getAddressSpace() == 0) allocas.push_back(alloca);
    }
  }
  for (llvm::AllocaInst* alloca : allocas) move_to_private(*alloca);

  for (llvm::GlobalVariable& global : llvm::make_early_inc_range(module.globals())) {
    if (global.getAddressSpace() == 0 && !global.getName().starts_with("llvm.")) {
      move_to_global(global);
    }
  }
}

Result<> promote_to_kernels(llvm::Module& module, std::span<const std::string> names) {
  for (const std::string& name : names) {
    llvm::Function* function = module.getFunction(name);
    if (function == nullptr || function->isDeclaration()) return no_such_function(module, name);
    if (is_kernel(*function)) continue;
    if (!function->getReturnType()->isVoidTy() || function->isVarArg()) {
      return compile_error(
          "not-a-kernel",
          cat(quote(name), " cannot be a kernel: it returns a value or is variadic"),
          "make it return void, and store its result through a pointer argument");
    }
    if (function->getAttributes().hasAttrSomewhere(llvm::Attribute::ByVal)) {
      return compile_error("not-a-kernel",
                           cat(quote(name), " cannot be a kernel: it has a byval argument"),
                           "pass the struct itself, or a pointer to it");
    }
    // Nothing may call a kernel, so callers keep the ordinary function.
    if (!function->use_empty()) {
      llvm::ValueToValueMapTy values;
      llvm::Function* callable = std::exchange(function, llvm::CloneFunction(function, values));
      function->takeName(callable);
      callable->setName(name + ".callable");
      callable->setLinkage(llvm::GlobalValue::InternalLinkage);
    }
    function->setCallingConv(module.getTargetTriple().isNVPTX() ? llvm::CallingConv::PTX_Kernel
                                                                : llvm::CallingConv::AMDGPU_KERNEL);
  }
  return {};
}

void export_kernels(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (!is_kernel(function)) continue;
    if (function.hasLinkOnceLinkage()) function.setLinkage(llvm::GlobalValue::WeakODRLinkage);
    if (function.hasLocalLinkage()) function.setLinkage(llvm::GlobalValue::ExternalLinkage);
    function.setCallingConv(llvm::CallingConv::AMDGPU_KERNEL);
    function.setVisibility(llvm::GlobalValue::ProtectedVisibility);
  }
}

void publish_stack_sizes(llvm::Module& module) {
  for (const llvm::Function& function : module) {
    if (is_kernel(function) || function.isDeclaration() || function.isDiscardableIfUnused() ||
        function.getName().find_first_of("\"\\\n\1") != llvm::StringRef::npos)
      continue;
    module.appendModuleInlineAsm(cat(".local \"", function.getName().str(), ".private_seg_size\""));
  }
}

void name_argument_types(llvm::Module& module) {
  for (llvm::Function& function : module) {
    // clang's own may pass a small struct as an integer.
    if (!is_kernel(function) || function.hasMetadata("kernel_arg_type") ||
        module.getNamedMetadata("llvm.ident") != nullptr)
      continue;
    std::vector<llvm::Metadata*> names;
    for (const llvm::Argument& argument : function.args()) {
      names.push_back(llvm::MDString::get(module.getContext(), name_of(*argument.getType())));
    }
    function.setMetadata("kernel_arg_type", llvm::MDNode::get(module.getContext(), names));
  }
}

Result<> refuse_apertures_in_functions(const llvm::Module& module, const TargetId& target) {
  const llvm::Function* function = misled_by_apertures(module);
  if (function == nullptr) return {};
  return compile_error("version-mismatch",
                       cat(quote(function->getName()),
                           " takes the address of a local or shared variable, which LLVM 22 "
                           "compiles wrongly for ",
                           target.processor->name, " from code object v5 on"),
                       "build it as version 4");
}

bool works_across_lanes(const llvm::Module& module) {
  constexpr llvm::StringRef kinds[] = {"ballot", "permute",  "permlane",  "swizzle",    "dpp",
                                       "mbcnt",  "readlane", "writelane", "wave.reduce"};
  return llvm::any_of(module, [&](const llvm::Function& function) {
    const auto is_named = [&](llvm::StringRef kind) { return function.getName().contains(kind); };
    return function.isIntrinsic() && !function.use_empty() && llvm::any_of(kinds, is_named);
  });
}

Result<> require_a_kernel(const llvm::Module& module) {
  if (llvm::any_of(module, is_kernel)) return {};
  // The likeliest meant is one that returns nothing and that nothing calls.
  const llvm::Function* likeliest = nullptr;
  const auto rank = [](const llvm::Function* function) {
    return std::pair(function->getReturnType()->isVoidTy(), function->use_empty());
  };
  for (const llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    if (likeliest == nullptr || rank(&function) > rank(likeliest)) likeliest = &function;
  }
  const std::string& file = module.getModuleIdentifier();
  const bool is_nvidia = module.getTargetTriple().isNVPTX();
  const char* runtime = is_nvidia ? "CUDA" : "HIP";
  const std::string with =
      cat(" with the ", is_nvidia ? "ptx" : "amdgpu", "_kernel calling convention");
  if (likeliest == nullptr) {
    return compile_error("not-a-kernel",
                         cat("the IR defines no function, so ", runtime, " can launch nothing"),
                         "define one" + with, file);
  }
  const std::string name = quote(likeliest->getName());
  return compile_error("not-a-kernel",
                       cat("no function is a kernel: ", name, " is an ordinary one, so ", runtime,
                           " cannot launch it"),
                       cat("define it", with, ", or pass --kernel ", name), file);
}

bool has_wave_size(const llvm::Module& module, unsigned lanes) {
  return llvm::any_of(
      module, [&](const llvm::Function& function) { return asks_for_waves_of(function, lanes); });
}

void retarget(llvm::Module& module, const TargetId& target, bool wave64) {
  for (llvm::Function& function : module) {
    if (function.isIntrinsic()) continue;
    const llvm::StringRef processor = function.getFnAttribute("target-cpu").getValueAsString();
    std::vector<std::string> features;
    if (processor.empty() || find_processor(processor) == target.processor) {
      const llvm::StringRef given = function.getFnAttribute("target-features").getValueAsString();
      for (const llvm::StringRef feature : llvm::split(given, ',')) {
        const bool is_set_by_target = feature.ends_with("xnack") || feature.ends_with("sramecc") ||
                                      feature.contains("wavefrontsize");
        if (!feature.empty() && !is_set_by_target) features.push_back(feature.str());
      }
    }
    features.push_back(target.llvm_features(wave64 && !asks_for_waves_of(function, 32)));
    function.addFnAttr("target-cpu", target.processor->name);
    function.addFnAttr("target-features", join(features, ","));
  }
}

}  // namespace wavekiln
