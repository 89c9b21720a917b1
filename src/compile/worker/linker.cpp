#include "compile/worker/linker.h"

#include <lld/Common/Driver.h>
#include <llvm/Support/raw_ostream.h>
#include <sys/mman.h>

#include "compile/worker/report.h"
#include "support/file.h"
#include "support/text.h"

LLD_HAS_DRIVER(elf)

namespace wavekiln {
namespace {

// lld knows the inputs only by their descriptors.
std::string with_input_names(std::string text, std::span<const std::string> paths,
                             std::span<const Input> objects) {
  // Backwards, so that descriptor 1 does not match the start of descriptor 10.
  for (std::size_t index = paths.size(); index-- > 0;) {
    const std::string& name = objects[index].name;
    for (auto at = text.find(paths[index]); at != std::string::npos;
         at = text.find(paths[index], at + name.size())) {
      text.replace(at, paths[index].size(), name);
    }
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
    error.fix = first_line.contains("__ocml_") || first_line.contains("__ockl_")
                    ? "check the name; the device libraries are linked only into IR inputs"
                    : "add the file that defines it to the inputs";
  } else if (first_line.starts_with("duplicate symbol")) {
    error.rule = "duplicate-symbol";
    error.fix = "rename one of the definitions, or make it local";
  }
  return error;
}

}  // namespace

Result<std::string> link_objects(std::span<const Input> objects, Outcome& outcome) {
  std::vector<Descriptor> files;
  std::vector<std::string> paths;
  for (const Input& object : objects) {
    const Descriptor& file = files.emplace_back(memfd_create("object", MFD_CLOEXEC));
    if (!file || !file.write_all(as_bytes(object.contents))) {
      return Diagnostic{Status::system_error, "cannot-write",
                        cat("cannot hold an object in memory: ", errno_text()),
                        "raise the limit on open files or memory"};
    }
    paths.push_back(file.path());
  }
  std::vector<const char*> arguments{"ld.lld", "-shared", "--no-undefined", "--threads=1", "-o-"};
  for (const std::string& path : paths) arguments.push_back(path.c_str());

  std::string output;
  std::string complaint;
  llvm::raw_string_ostream output_stream(output);
  llvm::raw_string_ostream complaint_stream(complaint);
  const lld::Result result =
      lld::lldMain(arguments, output_stream, complaint_stream, {{lld::Gnu, &lld::elf::link}});
  outcome.worker_is_spent = !result.canRunAgain;
  complaint = with_input_names(std::move(complaint), paths, objects);
  if (result.retCode != 0) return explain(complaint);
  if (!complaint.empty()) {
    record(
        outcome,
        {.rule = "link", .message = std::string(trim(complaint)), .severity = Severity::warning});
  }
  return output;
}

}  // namespace wavekiln
