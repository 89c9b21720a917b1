#include "build/cc/arguments.h"

#include <clang/Options/Options.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/StringSaver.h>

#include <algorithm>

#include "build/compile/source.h"
#include "support/file.h"
#include "support/host.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cc {
namespace {

using Role = Argument::Role;
using Names = std::initializer_list<std::string_view>;

bool is_any(std::string_view word, Names names) { return std::ranges::count(names, word) != 0; }

bool starts_with_any(std::string_view word, Names starts) {
  return std::ranges::any_of(starts,
                             [&](std::string_view start) { return word.starts_with(start); });
}

// How many words a flag has with its values, which must not be taken for inputs.
std::size_t words_in_flag(const std::string& flag) {
  if (is_any(flag, {"--llvm", "--offload-arch", "--rocm-path"})) return 2;
  if (flag == "--") return 1;

  // No flag of clang's has more than three values.
  const std::array<const char*, 4> words{flag.c_str(), "", "", ""};
  const llvm::opt::InputArgList list(words.begin(), words.end());
  unsigned count = 0;
  clang::getDriverOptTable().ParseOneArg(list, count,
                                         llvm::opt::Visibility(clang::options::ClangOption));
  return count;
}

// Options of AMD's fork of LLVM that real projects pass, and that only tune the code.
bool is_only_in_rocm(std::string_view flag) {
  flag = flag.substr(0, flag.find('='));
  flag.remove_prefix(std::min(flag.find_first_not_of('-'), flag.size()));
  return is_any(flag, {"amdgpu-coerce-illegal-types", "amdgpu-enable-max-ilp-scheduling-strategy"});
}

bool is_host_code(const std::string& path, std::string_view text) {
  if (path.ends_with(".ll") || path.ends_with(".bc"))
    return text.find("x86_64-") != std::string_view::npos &&
           text.find("amdgcn") == std::string_view::npos;
  const auto marks = {".amdgcn_target", ".amdhsa_", ".amdgpu_", "s_endpgm", "s_setpc_b64"};
  return std::ranges::none_of(
      marks, [&](const char* mark) { return text.find(mark) != std::string_view::npos; });
}

// As in `clang -target amdgcn-amd-amdhsa -mcpu=gfx90a`, which builds nothing for the host.
std::optional<std::string> lone_processor_in(const Words& words) {
  const auto found =
      std::ranges::find_if(words, [](auto& word) { return word.starts_with("-mcpu=gfx"); });
  return found != words.end() ? std::optional(found->substr(found->find('=') + 1)) : std::nullopt;
}

Argument classify_input(const std::string& path, const std::string& language, bool has_no_host) {
  const std::string extension = std::filesystem::path(path).extension();
  const bool may_be_kernel = is_any(extension, {".s", ".S", ".asm", ".ll", ".bc"});
  if (may_be_kernel) {
    const Result<std::string> text = read_file(path);
    if (text && (has_no_host || !is_host_code(path, text.value())))
      return {Role::kernel_source, {path}};
  }
  // hipcc puts "-x hip" before each source itself, so Makefiles expect it not to reach objects.
  if (is_any(extension, {".o", ".obj", ".a", ".so", ".lo", ".hsaco", ".co"}))
    return {Role::linker_input, {"-x", "none", path}};
  if (language != "none")
    return {language == "hip" ? Role::hip_source : Role::other_source, {"-x", language, path}};
  if (is_hip_name(path)) return {Role::hip_source, {"-x", "hip", path}};
  if (extension == ".c") return {Role::other_source, {"-x", "c", path}};
  return {may_be_kernel ? Role::other_source : Role::linker_input, {"-x", "none", path}};
}

Result<Words> with_response_files(const Words& words, bool links) {
  llvm::BumpPtrAllocator storage;
  llvm::StringSaver saver(storage);
  llvm::SmallVector<const char*> expanded;
  for (const std::string& word : words) expanded.push_back(word.c_str());
  llvm::cl::TokenizeGNUCommandLine(environment("HIPCC_COMPILE_FLAGS_APPEND"), saver, expanded);
  if (links)
    llvm::cl::TokenizeGNUCommandLine(environment("HIPCC_LINK_FLAGS_APPEND"), saver, expanded);
  llvm::cl::ExpansionContext context(storage, llvm::cl::TokenizeGNUCommandLine);
  if (llvm::Error error = context.expandResponseFiles(expanded)) {
    return Diagnostic{Status::unreadable_input, "unreadable-input",
                      llvm::toString(std::move(error)), "check the file named after '@'"};
  }
  return Words(expanded.begin(), expanded.end());
}

class Parser {
 public:
  Result<Invocation> parse(const Words& words) {
    const std::optional<std::string> processor = lone_processor_in(words);
    for (auto word = words.begin(); word != words.end(); ++word) {
      if (word->empty()) continue;
      if (!word->starts_with('-') || *word == "-") {
        it_.arguments.push_back(classify_input(*word, language_, processor.has_value()));
        continue;
      }
      const std::ptrdiff_t count = words_in_flag(*word);
      if (count > words.end() - word) {
        return Diagnostic{Status::invalid_argument, "usage", cat(*word, " needs a value"),
                          "add one after it"};
      }
      TRY(take({word, word + count}));
      word += count - 1;
    }
    if (processor && it_.has(Role::kernel_source)) TRY(add_targets(*processor));
    return std::move(it_);
  }

 private:
  // The value, if the flag is `name` in any of the ways of writing it.
  static std::optional<std::string> value(const Words& flag, Names names) {
    for (const std::string_view name : names) {
      if (flag.size() == 2 && flag[0] == name) return flag[1];
      const std::string joined = cat(name, name.size() == 2 ? "" : "=");
      if (flag.size() == 1 && flag[0].starts_with(joined)) return flag[0].substr(joined.size());
    }
    return std::nullopt;
  }

  Result<> take(const Words& flag) {
    if (const auto list = value(flag, {"--offload-arch", "--amdgpu-target", "--cuda-gpu-arch"}))
      return add_targets(*list);
    if (const auto number = value(flag, {"-mcode-object-version", "--amdhsa-code-object-version"}))
      return set_version(*number);
    if (const auto option = value(flag, {"-mllvm"})) {
      add_llvm_flag(*option);
    } else if (const auto path = value(flag, {"-o"})) {
      it_.output = *path;
    } else if (const auto language = value(flag, {"-x"})) {
      language_ = *language == "cu" ? "hip" : *language;
    } else if (const auto llvm = value(flag, {"--llvm"})) {
      it_.choices.llvm = *llvm;
    } else if (const auto rocm = value(flag, {"--rocm-path", "--hip-path"})) {
      it_.choices.rocm = *rocm;
    } else if (const auto folder = value(
                   flag, {"--device-libs", "--hip-device-lib-path", "--rocm-device-lib-path"})) {
      it_.choices.device_libs = *folder;
    } else {
      take_plain(flag);
    }
    return {};
  }

  void take_plain(Words flag) {
    std::string& name = flag.front();
    if (name == "--genco") name = "--cuda-device-only";
    if (name == "-use_fast_math") name = "-DHIP_FAST_MATH";
    if (name.starts_with("-O"))
      it_.opt_level = name == "-O" ? 1 : std::min(parse_number<int>(name.substr(2)).value_or(2), 3);

    Goal goal = Goal::link;
    if (name == "-c") goal = Goal::objects;
    if (is_any(name, {"--cuda-device-only", "--offload-device-only"})) goal = Goal::device_code;
    if (is_any(name, {"-E", "-S", "-M", "-MM", "-fsyntax-only", "-emit-llvm", "-###"}))
      goal = Goal::text;
    if (name == "--emit-stubs") goal = Goal::stubs;
    it_.goal = std::max(it_.goal, goal);

    if (is_any(name, {"--strict", "-Werror"}) && it_.checks != Checks::off)
      it_.checks = Checks::strict;
    if (name == "--no-check") it_.checks = Checks::off;
    if (is_any(name, {"--strict", "--no-check"})) return;

    // The first two choose how hipcc inlines, and the last how many targets it compiles at once.
    if (starts_with_any(
            name, {"--hipcc-func-supp", "--hipcc-no-func-supp", "-parallel-jobs", "--emit-stubs"}))
      return;
    // Makefiles name ROCm's headers in this way, and a distribution's are among the system's.
    if (name == "-isystem" && is_system_include_folder(flag.back())) return;
    const bool is_side_output = starts_with_any(
        name, {"-MD", "-MMD", "-MF", "-MT", "-MQ", "-MP", "-MJ", "-Wp,-M", "-save-temps",
               "--save-temps", "-ftime-trace", "--serialize-diagnostics"});
    it_.arguments.push_back({is_side_output ? Role::side_output : Role::flag, std::move(flag)});
  }

  Result<> add_targets(std::string_view list) {
    for (const std::string_view name : split(list, ',')) {
      if (name == "native") {
        it_.wants_native = true;
        continue;
      }
      const TargetId target = TRY(TargetId::parse(name));
      if (std::ranges::count(it_.targets, target) == 0) it_.targets.push_back(target);
    }
    return {};
  }

  Result<> set_version(std::string_view number) {
    it_.version = parse_number<int>(number).value_or(0);
    if (it_.version >= 3 && it_.version <= 6) return {};
    return Diagnostic{Status::invalid_argument, "bad-option",
                      cat("cannot write code object version ", quote(number)), "use 3 to 6"};
  }

  void add_llvm_flag(const std::string& option) {
    if (is_only_in_rocm(option)) {
      it_.notes.push_back(
          {.rule = "rocm-only-option",
           .message = cat("dropped -mllvm ", option, ", which only ROCm's own compiler has"),
           .severity = Severity::note});
      return;
    }
    it_.llvm_flags.push_back(option);
    it_.arguments.push_back({Role::flag, {"-mllvm", option}});
  }

  Invocation it_;
  std::string language_ = "none";
};

}  // namespace

bool Invocation::has(std::string_view flag) const {
  return std::ranges::any_of(
      arguments, [&](const Argument& it) { return !it.is_input() && it.words.front() == flag; });
}

bool Invocation::has(Argument::Role role) const {
  return std::ranges::count(arguments, role, &Argument::role) != 0;
}

Words Invocation::values_of(std::string_view flag) const {
  Words values;
  for (const Argument& it : arguments) {
    if (it.is_input() || !it.words.front().starts_with(flag)) continue;
    values.push_back(it.words.size() == 2 ? it.words.back() : it.words.front().substr(flag.size()));
  }
  return values;
}

Result<Invocation> parse_arguments(const Words& words) {
  Invocation invocation = TRY(Parser().parse(TRY(with_response_files(words, /*links=*/false))));
  if (invocation.goal != Goal::link) return invocation;
  return Parser().parse(TRY(with_response_files(words, /*links=*/true)));
}

}  // namespace wavekiln::cc
