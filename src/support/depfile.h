// The one Make rule by which a compiler tells a build system which files it read.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wavekiln {

std::string escaped_for_make(std::string_view path);
// `target` is written as it is.
std::string make_rule(std::string_view target, std::span<const std::string> prerequisites);
std::vector<std::string> prerequisites_in(std::string_view rule);

}  // namespace wavekiln
