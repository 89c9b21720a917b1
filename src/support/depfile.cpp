#include "support/depfile.h"

#include "support/text.h"

namespace wavekiln {

std::string escaped_for_make(std::string_view path) {
  std::string escaped;
  for (const char c : path) {
    if (c == ' ' || c == '#') escaped += '\\';
    if (c == '$') escaped += '$';
    escaped += c;
  }
  return escaped;
}

std::string make_rule(std::string_view target, std::span<const std::string> prerequisites) {
  std::string rule = cat(target, ':');
  for (const std::string& file : prerequisites) rule += ' ' + escaped_for_make(file);
  return rule + '\n';
}

std::vector<std::string> prerequisites_in(std::string_view rule) {
  std::vector<std::string> files(1);
  for (rule.remove_prefix(rule.find(':') + 1); !rule.empty(); rule.remove_prefix(1)) {
    if (rule.starts_with("\\ ") || rule.starts_with("\\#") || rule.starts_with("$$")) {
      rule.remove_prefix(1);
      files.back() += rule.front();
    } else if (rule.front() == ' ' || rule.front() == '\n' || rule.starts_with("\\\n")) {
      files.emplace_back();
    } else {
      files.back() += rule.front();
    }
  }
  std::erase(files, "");
  return files;
}

}  // namespace wavekiln
