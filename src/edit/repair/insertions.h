// An assembly text, and the instructions that are to be put between its lines.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "diagnose/code/fault.h"

namespace wavekiln {

class Insertions {
 public:
  // The text has to outlive it.
  explicit Insertions(std::string_view text);

  // Lines count from 1. Wait states add to those that are planned there; waits are merged.
  void add(unsigned line, const code::Remedy& remedy);

  struct Written {
    std::string text;
    // For each line of it, the original line that it is or that it comes before. The first is for
    // 0.
    std::vector<unsigned> original_lines{0};
    unsigned instructions = 0;  // That were inserted.
  };
  [[nodiscard]] Written write(const Processor& processor) const;

 private:
  [[nodiscard]] unsigned above_prefixes(unsigned line) const;

  std::vector<std::string_view> lines_;  // With their ends.
  std::map<unsigned, code::Remedy> remedies_;
};

}  // namespace wavekiln
