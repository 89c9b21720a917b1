#include "edit/patch/interface_check.h"

#include "formats/object/names.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

// HIP fills in the hidden arguments itself, wherever the metadata puts them.
std::string layout_of(const KernelMetadata& kernel) {
  std::vector<std::string> arguments;
  for (const ArgumentMetadata& argument : kernel.arguments) {
    if (!argument.is_hidden())
      arguments.push_back(cat(count_of(argument.size, "byte"), " at ", argument.offset));
  }
  return arguments.empty() ? "no arguments" : join(arguments);
}

Result<> check_kernels(const CodeObject& old, const CodeObject& edited) {
  for (const KernelMetadata& kernel : old.kernels) {
    if (kernel.is_run_by_loader()) continue;
    const KernelMetadata* now = edited.find_kernel(kernel.name);
    if (now == nullptr) {
      return Diagnostic{
          Status::compile_failed, "kernel-not-found",
          cat(old.name, " has the kernel ", quote(kernel.name), ", which ", edited.name, " lacks"),
          "keep every kernel and its name: the host code launches it by that"};
    }
    if (layout_of(*now) != layout_of(kernel)) {
      return Diagnostic{
          Status::compile_failed, "argument-mismatch",
          cat(edited.name, " changes the arguments of ", quote(demangled(kernel.name))),
          "keep them as they are, or compile the host code again",
          cat("the host passes: ", layout_of(kernel), "\nthe new code takes: ", layout_of(*now))};
    }
  }
  return {};
}

// The compiler gives each source a variable whose name has a hash of its path, and nothing uses it.
bool is_host_visible_variable(const Symbol& symbol) {
  return symbol.is_exported && !symbol.is_function && symbol.size != 0 &&
         !symbol.name.ends_with(".kd") && !symbol.name.starts_with("__hip_cuid_") &&
         !symbol.name.starts_with("__oclc_");
}

}  // namespace

Result<> check_same_interface(const CodeObject& old, const CodeObject& edited) {
  TRY(check_kernels(old, edited));
  for (const Symbol& variable : old.symbols) {
    if (!is_host_visible_variable(variable)) continue;
    const Symbol* now = edited.find_symbol(variable.name);
    // A weak one may be a header's, which another compiler leaves out.
    if (now == nullptr ? variable.is_weak : now->is_exported && now->size >= variable.size)
      continue;
    return Diagnostic{Status::compile_failed, "variable-not-found",
                      cat(old.name, " exports ", quote(variable.name), " with ",
                          count_of(variable.size, "byte"), ", and ", edited.name, " does not"),
                      "keep it at no smaller a size: the host code may copy to it"};
  }
  return {};
}

}  // namespace wavekiln
