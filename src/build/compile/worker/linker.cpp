#include "build/compile/worker/linker.h"

#include <lld/Common/Driver.h>
#include <llvm/Support/raw_ostream.h>
#include <unistd.h>

#include "build/compile/worker/report.h"
#include "diagnose/undefined_names.h"
#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

LLD_HAS_DRIVER(elf)

namespace wavekiln {
namespace {

// Given a name, lld writes a temporary file beside it. Only stdout can be a file in memory.
lld::Result run_lld(llvm::ArrayRef<const char*> arguments, const Descriptor& output,
                    std::string& complaint) {
  llvm::raw_string_ostream complaints(complaint);
  llvm::outs().flush();
  dup2(output.get(), STDOUT_FILENO);
  const lld::Result result =
      lld::lldMain(arguments, llvm::outs(), complaints, {{lld::Gnu, &lld::elf::link}});
  llvm::outs().flush();
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return result;
}

// lld knows the inputs only by their descriptors.
std::string with_input_names(std::string text, std::span<const std::string> paths,
                             std::span<const Input> objects) {
  // Backwards, so that descriptor 1 does not match the start of descriptor 10.
  for (std::size_t index = paths.size(); index-- > 0;) {
    text = replace_all(std::move(text), paths[index], objects[index].name);
  }
  return text;
}

Diagnostic explain(llvm::StringRef complaint) {
  complaint.consume_front("ld.lld: error: ");
  const auto [first_line, rest] = complaint.split('\n');
  Diagnostic error = compile_error("link-failed", first_line.str(), "");
  error.detail = rest;
  if (first_line.starts_with("undefined")) {
    error.rule = "undefined-symbol";
    error.fix = where_to_define(first_line.split("symbol: ").second);
  } else if (first_line.starts_with("duplicate symbol")) {
    error.rule = "duplicate-symbol";
    error.fix = "rename one of the definitions, or make it local";
  }
  return error;
}

}  // namespace

Result<std::string> link_objects(std::span<const Input> objects, Outcome& outcome,
                                 std::span<const std::string> flags) {
  // Nothing can replace a symbol of a code object, and IR that says dso_local counts on that.
  // The loader would refuse a weak symbol that was left to it.
  std::vector<std::string> all{"-shared", "-Bsymbolic", "--no-undefined",
                               "-znodynamic-undefined-weak"};
  all.insert(all.end(), flags.begin(), flags.end());
  return link_program(objects, outcome, all);
}

Result<std::string> link_program(std::span<const Input> objects, Outcome& outcome,
                                 std::span<const std::string> flags) {
  const Descriptor output = TRY(file_in_memory(""));
  std::vector<Descriptor> files;
  std::vector<std::string> paths;
  for (const Input& object : objects) {
    paths.push_back(files.emplace_back(TRY(file_in_memory(object.contents))).path());
  }
  std::vector<const char*> arguments{"ld.lld", "--threads=1", "-o-"};
  for (const std::string& flag : flags) arguments.push_back(flag.c_str());
  for (const std::string& path : paths) arguments.push_back(path.c_str());

  std::string complaint;
  const lld::Result result = run_lld(arguments, output, complaint);
  outcome.worker_is_spent = !result.canRunAgain;
  complaint = with_input_names(std::move(complaint), paths, objects);
  if (result.retCode != 0) return explain(complaint);
  if (!complaint.empty()) {
    record(
        outcome,
        {.rule = "link", .message = std::string(trim(complaint)), .severity = Severity::warning});
  }
  return read_file(output.path());
}

}  // namespace wavekiln
