#include "disasm/code_references.h"

#include <algorithm>

#include "disasm/register_use.h"

namespace wavekiln::disasm {
namespace {

// The second source of a scalar instruction, as its inline integers are encoded.
constexpr unsigned inline_zero = 128;
constexpr unsigned inline_minus_one = 193;

class Finder {
 public:
  explicit Finder(ByteView code) : code_(code) {}

  void see(std::uint64_t at, const Entry& entry) {
    if (entry.role == Role::branch)
      found_.branches.push_back(
          {at, static_cast<std::int64_t>(at) + 4 + 4 * load<std::int16_t>(&code_[at])});
    if (!open_.empty()) std::erase_if(open_, [&](Open& open) { return advance(open, at, entry); });
    if (entry.role == Role::get_pc) open_.push_back({entry.destination, {.get_pc = at}});
  }

  CodeReferences finish() {
    found_.has_unknown_address = found_.has_unknown_address || !open_.empty();
    return std::move(found_);
  }

 private:
  // An s_getpc whose additions have not both been seen.
  struct Open {
    unsigned sgpr = 0;
    CodeReferences::Address address;
  };

  // True when there is no more to wait for.
  bool advance(Open& open, std::uint64_t at, const Entry& entry) {
    const bool has_low = open.address.low_literal != 0;
    if (!has_low && entry.role == Role::add && entry.destination == open.sgpr && entry.size == 8) {
      open.address.low_literal = at + 4;
      return false;
    }
    if (entry.destination == open.sgpr + 1) {
      if (!has_low && entry.role == Role::sign_extend) return false;
      if (has_low && entry.role == Role::add_with_carry && close(open.address, at, entry))
        return true;
    }
    if (!names_sgpr(entry.text, open.sgpr) && !names_sgpr(entry.text, open.sgpr + 1)) return false;
    found_.has_unknown_address = true;
    return true;
  }

  bool close(CodeReferences::Address address, std::uint64_t at, const Entry& entry) {
    std::uint64_t high = 0;
    if (entry.size == 8) {
      high = load<std::uint32_t>(&code_[address.high_literal.emplace(at + 4)]);
    } else if (const auto source = std::to_integer<unsigned>(code_[at + 1]);
               source != inline_zero) {
      if (source != inline_minus_one) return false;
      high = UINT32_MAX;
    }
    address.target =
        address.get_pc + 4 + (high << 32 | load<std::uint32_t>(&code_[address.low_literal]));
    found_.addresses.push_back(address);
    return true;
  }

  ByteView code_;
  CodeReferences found_;
  std::vector<Open> open_;
};

}  // namespace

CodeReferences find_code_references(Dictionary& dictionary, ByteView code) {
  Finder finder(code);
  for_each_instruction(dictionary, code,
                       [&](auto at, const Entry& entry) { finder.see(at, entry); });
  return finder.finish();
}

}  // namespace wavekiln::disasm
