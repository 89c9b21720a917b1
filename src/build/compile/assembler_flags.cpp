#include "build/compile/assembler_flags.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <filesystem>

#include "build/compile/source.h"
#include "build/compile/toolchain.h"
#include "support/depfile.h"
#include "support/file.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using llvm::StringRef;

struct Flag {
  StringRef name;
  std::string value;
};

constexpr StringRef preprocessor_flags[] = {"-I", "-D", "-U", "-isystem", "-iquote", "-include"};
constexpr StringRef assembler_flags[] = {"-Wa,", "-Xassembler"};
constexpr StringRef switches[] = {"-mwavefrontsize64", "-mno-wavefrontsize64", "-mcumode",
                                  "-mno-cumode", "-g"};

std::vector<Flag> pick_flags(const Words& words) {
  std::vector<Flag> flags;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (const auto* found = llvm::find(switches, *word); found != std::end(switches))
      flags.push_back({*found, ""});
    for (const StringRef name :
         llvm::concat<const StringRef>(preprocessor_flags, assembler_flags)) {
      if (!word->starts_with(name)) continue;
      const bool is_apart = *word == name && word + 1 != words.end();
      flags.push_back({name, is_apart ? *++word : word->substr(name.size())});
      break;
    }
  }
  return flags;
}

std::optional<AssemblerSymbol> symbol_in(StringRef definition) {
  const auto [name, text] = definition.split('=');
  AssemblerSymbol symbol{name.str(), 1};
  if (name.empty() || (definition.contains('=') && text.getAsInteger(0, symbol.value)))
    return std::nullopt;
  return symbol;
}

Result<> take_assembler_words(std::span<const std::string> words, AssemblerSettings& settings) {
  for (std::size_t index = 0; index < words.size(); ++index) {
    StringRef word = words[index];
    const auto value = [&] {
      word.consume_front("=");
      return word.empty() && index + 1 < words.size() ? StringRef(words[++index]) : word;
    };
    if (word.consume_front("-defsym") || word.consume_front("--defsym")) {
      const StringRef definition = value();
      const auto symbol = definition.contains('=') ? symbol_in(definition) : std::nullopt;
      if (!symbol)
        return bad_option(cat("-defsym is given ", quote(definition)), "write NAME=NUMBER");
      settings.symbols.push_back(*symbol);
    } else if (word.consume_front("-I")) {
      settings.include_folders.push_back(value().str());
    } else if (word != "--noexecstack") {  // It says nothing about device code.
      return bad_option(cat("the assembler has no option ", quote(word)),
                        "only -defsym and -I can follow -Wa");
    }
  }
  return {};
}

Result<AssemblerSettings> settings_from(std::span<const Flag> flags, bool defines_symbols,
                                        Outcome& outcome) {
  AssemblerSettings settings;
  Words passed_on;
  for (const auto& [name, value] : flags) {
    if (name == "-I") settings.include_folders.push_back(value);
    if (name == "-g") settings.debug_folder = std::filesystem::current_path();
    if (name == "-Xassembler") passed_on.push_back(value);
    if (name == "-Wa,") {
      for (const std::string_view word : split(value, ',')) passed_on.emplace_back(word);
    }
    if (name.ends_with("wavefrontsize64")) settings.is_wave64 = !name.starts_with("-mno");
    if (name.ends_with("cumode")) settings.has_cu_mode = !name.starts_with("-mno");
    if (name != "-D" || !defines_symbols) continue;
    if (const auto symbol = symbol_in(value)) {
      settings.symbols.push_back(*symbol);
    } else {
      outcome.warnings.push_back(
          {.rule = "unused-option",
           .message = cat("-D ", quote(value), " is no number, and so no symbol of the assembler"),
           .fix = "for macros, give the file the extension .S",
           .severity = Severity::warning});
    }
  }
  TRY(take_assembler_words(passed_on, settings));
  return settings;
}

Result<> preprocess(Input& input, std::span<const Flag> flags, const Job& job,
                    const CompileOptions& options, Outcome& outcome) {
  const TemporaryFolder scratch = TRY(TemporaryFolder::create());
  const std::string folder = std::filesystem::absolute(input.name).parent_path();
  Words command{TRY(find_clang(options.llvm)),
                "-E",
                "-x",
                "assembler-with-cpp",
                cat("--target=", amdgpu_triple),
                "-nogpulib",
                "-nogpuinc",
                "-iquote",
                folder,
                "-MD",
                "-MF",
                scratch / "d",
                "-"};
  if (!job.target.empty())
    command.push_back(cat("-mcpu=", TRY(TargetId::parse(job.target)).processor->in_llvm().name));
  for (const auto& [name, value] : flags) {
    if (llvm::is_contained(preprocessor_flags, name)) append(command, {name.str(), value});
  }
  Finish finish = TRY(run_captured(command, with_line_directive(input)));
  if (finish.status != 0) {
    return Diagnostic{Status::compile_failed, "syntax",
                      cat("the preprocessor refuses ", quote(input.name)),
                      "correct what is listed above", finish.errors};
  }
  outcome.log += finish.errors;
  for (std::string& file : prerequisites_in(TRY(read_file(scratch / "d")))) {
    if (file_exists(file)) outcome.dependencies.push_back(std::move(file));
  }
  input.contents = std::move(finish.output);
  return {};
}

bool needs_preprocessor(const Input& input) {
  return input.language == Language::assembly && input.name.ends_with(".S");
}

}  // namespace

Words flags_for_assembly(const Words& flags) {
  Words words;
  for (const auto& [name, value] : pick_flags(flags)) {
    words.push_back(name.str());
    if (!value.empty()) words.push_back(value);
  }
  return words;
}

Result<> prepare_assembly(Job& job, const CompileOptions& options, Outcome& outcome) {
  const auto is_assembly = [](const Input& input) { return input.language == Language::assembly; };
  if (llvm::none_of(job.inputs, is_assembly)) return {};
  const std::vector<Flag> flags = pick_flags(options.hip_flags);
  const bool has_plain = llvm::any_of(
      job.inputs, [&](auto& input) { return is_assembly(input) && !needs_preprocessor(input); });
  job.assembler = TRY(settings_from(flags, has_plain, outcome));
  for (Input& input : job.inputs) {
    if (needs_preprocessor(input)) TRY(preprocess(input, flags, job, options, outcome));
  }
  return {};
}

}  // namespace wavekiln
