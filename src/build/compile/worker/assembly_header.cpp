#include "build/compile/worker/assembly_header.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "build/compile/worker/report.h"
#include "support/file.h"
#include "support/program.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using llvm::StringRef;

// Yields each line without its comments and surrounding space.
class Lines {
 public:
  explicit Lines(StringRef text) : rest_(text) {}

  std::optional<StringRef> next() {
    if (rest_.empty()) return std::nullopt;
    StringRef line;
    std::tie(line, rest_) = rest_.split('\n');
    ++number_;
    if (in_block_comment_) {
      in_block_comment_ = !line.contains("*/");
      line = line.split("*/").second;
    }
    line = line.split(';').first.split("//").first;
    if (line.contains("/*")) in_block_comment_ = !line.rsplit("/*").second.contains("*/");
    return line.split("/*").first.trim();
  }

  [[nodiscard]] unsigned number() const { return number_; }

 private:
  StringRef rest_;
  unsigned number_ = 0;
  bool in_block_comment_ = false;
};

std::optional<StringRef> after(StringRef line, StringRef word) {
  if (!line.consume_front(word)) return std::nullopt;
  return line.trim(" \t\"'");
}

// amdhsa.version is [1, 0] in code object v3, [1, 1] in v4, and [1, 2] in v5 and v6.
int version_implied_by_metadata(StringRef value, Lines following) {
  std::string numbers = value.str();
  if (!value.contains(']')) {
    for (int line = 0; line < 2; ++line) numbers += following.next().value_or("");
  }
  std::erase_if(numbers, [](char c) { return c < '0' || c > '9'; });
  return numbers.size() == 2 && numbers[0] == '1' ? 3 + (numbers[1] - '0') : 0;
}

Result<TargetId> target_at(StringRef text, const SourceLocation& location) {
  Result<TargetId> target = TargetId::parse_after_triple(text);
  if (target) return target;
  Diagnostic error = target.error();
  error.status = Status::compile_failed;
  error.location = location;
  return error;
}

// LLVM 15 wrote `,#alloc,#write`, which LLVM 22 reads only as `,"aw"`. `copy` is the line's text.
void modernise_section_flags(StringRef line, char* copy) {
  const std::size_t start = line.find(",#");
  if (start == StringRef::npos) return;
  constexpr std::pair<StringRef, char> spellings[] = {
      {"#alloc", 'a'}, {"#write", 'w'}, {"#execinstr", 'x'}, {"#exclude", 'e'}};
  std::string flags = ",\"";
  for (const auto& [word, letter] : spellings) {
    if (line.substr(start).contains(word)) flags += letter;
  }
  (flags += '"').resize(line.size() - start, ' ');
  flags.copy(copy + start, flags.size());
}

// The preprocessor writes a name as a C string, with octal for what is not ASCII.
std::string unescaped(StringRef text) {
  std::string plain;
  for (; !text.empty(); text = text.drop_front()) {
    unsigned char byte = 0;
    if (text.size() > 1 && text.consume_front("\\") && !text.take_front(3).getAsInteger(8, byte) &&
        text.size() >= 3) {
      plain += static_cast<char>(byte);
      text = text.drop_front(2);
    } else {
      plain += text.front();
    }
  }
  return plain;
}

void note_place(StringRef line, unsigned number, Assembly& assembly) {
  if (const auto kernel = after(line, ".amdhsa_kernel ")) {
    assembly.descriptor_lines.push_back({kernel->str() + ".kd", {{.line = number}}});
  } else if (const auto symbol = after(line.ltrim("- "), ".symbol:")) {
    assembly.descriptor_lines.push_back({symbol->str(), {{.line = number}}});
  } else if (unsigned marked = 0; line.consume_front("# ") && !line.consumeInteger(10, marked) &&
                                  line.consume_front(" \"")) {
    assembly.line_markers[number + 1] = {unescaped(line.rsplit('"').first), marked};
  }
}

// LLVM 22 prints a kernel's name bare in this one directive, whatever characters it has.
std::string with_kernel_names_quoted(StringRef text) {
  constexpr StringRef directive = "\n\t.amdhsa_kernel ";
  std::string quoted;
  for (std::size_t at = 0; (at = text.find(directive)) != StringRef::npos;) {
    const StringRef name = text.substr(at + directive.size()).split('\n').first;
    const std::string spelled = cat('"', name.str(), '"');
    const bool is_plain =
        llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || StringRef("_.$").contains(c); });
    quoted += text.take_front(at + directive.size());
    // Anything else may be a comment, or a macro's argument.
    quoted += !is_plain && text.contains('\n' + spelled + ':') ? spelled : name.str();
    text = text.drop_front(at + directive.size() + name.size());
  }
  return quoted += text;
}

class HeaderReader {
 public:
  explicit HeaderReader(Assembly& assembly) : assembly_(assembly) {}

  // Only the first file's text can be changed, so only that one comes with a copy.
  Result<> read(const Input& input, char* copy) {
    Lines lines(input.contents);
    while (const auto line = lines.next()) {
      if (copy != nullptr) note_place(*line, lines.number(), assembly_);
      const bool is_spent = TRY(read_line(*line, lines, input.name));
      if (copy == nullptr) continue;
      char* place = copy + (line->data() - input.contents.data());
      if (is_spent) std::fill_n(place, line->size(), ' ');
      if (line->starts_with(".section")) modernise_section_flags(*line, place);
    }
    return {};
  }

  int declared_version = 0;

 private:
  // Says whether the assembler is not to see the line.
  Result<bool> read_line(StringRef line, const Lines& lines, const std::string& file) {
    Claims& claims = assembly_.claims;
    if (const auto target = after(line, ".amdgcn_target")) {
      claims.target = TRY(target_at(*target, {file, lines.number()}));
      return true;
    }
    if (const auto version = after(line, ".amdhsa_code_object_version")) {
      declared_version = parse_number<int>(*version).value_or(0);
      return declared_version != 0;
    }
    if (const auto wave32 = after(line, ".amdhsa_wavefront_size32")) {
      assembly_.is_wave64 = *wave32 == "0";
    } else if (const auto xnack_mask = after(line, ".amdhsa_reserve_xnack_mask")) {
      assembly_.rules_out_xnack = *xnack_mask == "0";
    } else if (const auto noted_target = after(line, "amdhsa.target:")) {
      if (!claims.target) claims.target = TRY(target_at(*noted_target, {file, lines.number()}));
    } else if (const auto noted_version = after(line, "amdhsa.version:")) {
      claims.version = version_implied_by_metadata(*noted_version, lines);
    } else if (const auto included = after(line, ".include")) {
      TRY(read_included(included->str()));
    }
    return false;
  }

  // The assembler will say so if it needs one that is missing.
  Result<> read_included(const std::string& name) {
    Words folders{""};
    append(folders, assembly_.settings.include_folders);
    for (const std::string& folder : folders) {
      const std::string path = std::filesystem::path(folder) / name;
      if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) continue;
      return included_.insert(name).second ? read({path, TRY(read_file(path))}, nullptr)
                                           : Result<>();
    }
    return {};
  }

  Assembly& assembly_;
  std::set<std::string> included_;
};

}  // namespace

Result<Assembly> read_assembly(const Input& written, const AssemblerSettings& settings) {
  const Input input{written.name, with_kernel_names_quoted(written.contents)};
  Assembly assembly{.claims = {.input = input.name}, .settings = settings, .text = input.contents};
  Words& folders = assembly.settings.include_folders;
  const std::filesystem::path folder = std::filesystem::path(input.name).parent_path();
  folders.insert(folders.begin(), folder.empty() ? "." : folder);
  HeaderReader reader(assembly);
  TRY(reader.read(input, assembly.text.data()));
  Claims& claims = assembly.claims;
  const int declared_version = reader.declared_version;

  assembly.is_wave64 = settings.is_wave64.value_or(assembly.is_wave64);
  assembly.listing = TRY(ListingHeader::read(input.contents, input.name));
  if (assembly.listing) assembly.is_wave64 = assembly.listing->is_wave64;
  if (declared_version != 0) claims.version = declared_version;
  if (claims.version > claims.newest_version) {
    return compile_error("version-mismatch", cat("there is no code object v", claims.version),
                         "use 3 to 6", input.name);
  }
  // Hand-written metadata often says [1, 0] whatever it is built as, and v4 only added to it.
  assembly.has_v3_metadata = declared_version == 0 && claims.version == 3;
  if (assembly.has_v3_metadata) claims.version = 4;
  if (claims.version != 0) claims.tie_to_argument_layout();
  return assembly;
}

SourceLocation Assembly::origin_of(SourceLocation place) const {
  const auto next = line_markers.upper_bound(place.line);
  if (place.file != claims.input || next == line_markers.begin()) return place;
  const auto& [start, marked] = *std::prev(next);
  return {marked.file, marked.line + place.line - start, place.column};
}

std::string Assembly::llvm_features(const TargetId& settled) const {
  return own_target(settled).llvm_features(is_wave64) + (settings.has_cu_mode ? ",+cumode" : "");
}

TargetId Assembly::own_target(const TargetId& settled) const {
  TargetId target = claims.target.value_or(settled);
  if (rules_out_xnack && target.processor->has_xnack && target.xnack == Setting::any)
    target.xnack = Setting::off;
  return target;
}

}  // namespace wavekiln
