// Reads only the declarations at the top level of PTX.
#include <algorithm>
#include <cctype>

#include "formats/nvidia/image.h"
#include "support/text.h"

namespace wavekiln::nvidia {
namespace {

// Words and single marks, without comments and strings.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(without_bom(text)) {}

  // Empty at the end.
  std::string_view next() {
    while (skip(" ", "") || skip("\t", "") || skip("\r", "") || skip("\n", "") ||
           skip("//", "\n") || skip("/*", "*/") || skip("\"", "\"")) {
    }
    const auto is_in_word = [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '_' || c == '$' || c == '.' || c == '%';
    };
    const std::size_t size =
        std::max<std::size_t>(std::ranges::find_if_not(rest_, is_in_word) - rest_.begin(), 1);
    const std::string_view token = rest_.substr(0, size);
    rest_.remove_prefix(token.size());
    return token;
  }

  std::uint32_t number() { return parse_number<std::uint32_t>(next()).value_or(1); }

  bool take(std::string_view token) {
    Tokens ahead = *this;
    if (ahead.next() != token) return false;
    *this = ahead;
    return true;
  }

  // With its opening mark taken already.
  void skip_group(std::string_view open, std::string_view close) {
    for (std::size_t depth = 1; depth != 0 && !rest_.empty();) {
      const std::string_view token = next();
      if (token == open) ++depth;
      if (token == close) --depth;
    }
  }

 private:
  bool skip(std::string_view start, std::string_view end) {
    if (!rest_.starts_with(start)) return false;
    const std::size_t found = rest_.find(end, start.size());
    rest_.remove_prefix(found == std::string_view::npos ? rest_.size() : found + end.size());
    return true;
  }

  std::string_view rest_;
};

struct Declaration {
  std::string name;
  std::uint32_t size = 0;
  std::uint32_t alignment = 0;
  bool is_pointer = false;
};

// What follows a state space, as in ".align 8 .b8 name[16]".
Declaration read_declaration(Tokens& tokens) {
  Declaration found;
  std::string_view token = tokens.next();
  for (; token.starts_with('.'); token = tokens.next()) {
    found.is_pointer = found.is_pointer || token.starts_with(".ptr");
    // A pointer's alignment is that of what it points to.
    if (token.ends_with(".align"))
      found.alignment = found.is_pointer ? (tokens.next(), 8) : tokens.number();
    if (const auto bits =
            parse_number<std::uint32_t>(token.substr(std::min<std::size_t>(2, token.size()))))
      found.size = *bits / 8;
  }
  found.name = token;
  found.alignment = std::max({found.alignment, found.size, 1U});
  if (tokens.take("[") && !tokens.take("]")) {
    found.size *= tokens.number();
    tokens.take("]");
  }
  return found;
}

KernelMetadata read_kernel(Tokens& tokens) {
  KernelMetadata kernel{
      .name = std::string(tokens.next()), .wave_size = 32, .max_workgroup_size = 1024};
  for (tokens.take("("); tokens.take(".param"); tokens.take(",")) {
    const Declaration parameter = read_declaration(tokens);
    const auto offset =
        static_cast<std::uint32_t>(align_up(kernel.kernarg_bytes, parameter.alignment));
    kernel.arguments.push_back(
        {"", parameter.is_pointer ? "global_buffer" : "by_value", offset, parameter.size});
    kernel.kernarg_bytes = offset + parameter.size;
  }
  tokens.take(")");
  if (tokens.take(".maxntid") || tokens.take(".reqntid")) {
    kernel.max_workgroup_size = tokens.number();
    while (tokens.take(",")) kernel.max_workgroup_size *= tokens.number();
  }
  return kernel;
}

}  // namespace

bool is_ptx(ByteView bytes) { return Tokens(as_text(bytes)).take(".version"); }

Result<NvidiaTarget> target_of_ptx(std::string_view text, std::string_view name) {
  Tokens tokens(text);
  const bool has_target =
      tokens.take(".version") && !tokens.next().empty() && tokens.take(".target");
  Result<NvidiaTarget> target = NvidiaTarget::parse(tokens.next());
  if (has_target && target) return target;
  return damaged(name, "its PTX names no .target");
}

Contents read_ptx(std::string_view text) {
  Contents found;
  Tokens tokens(text);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token == "{") tokens.skip_group("{", "}");
    if (token == "(") tokens.skip_group("(", ")");
    if (token == ".entry") found.kernels.push_back(read_kernel(tokens));
    if (token == ".global" || token == ".const")
      found.variables.push_back(read_declaration(tokens).name);
    if (token != ".func") continue;
    if (tokens.take("(")) tokens.skip_group("(", ")");
    found.functions.emplace_back(tokens.next());
  }
  return found;
}

}  // namespace wavekiln::nvidia
