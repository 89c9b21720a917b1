// Writes the tables of src/isa from what LLVM knows of the AMDGPU target:
//   opcode_names.inc  the enumerators of Opcode
//   opcode_table.inc  the name and the OpcodeInfo of each
//   encodings.inc     for each of LLVM's encodings, its opcode, its mnemonic and its operands'
//   roles
#include <llvm/Support/Error.h>
#include <llvm/Support/InterleavedRange.h>
#include <llvm/Support/raw_ostream.h>

#include "classify.h"
#include "spellings.h"

namespace wavekiln::isa {
namespace {

using llvm::raw_ostream;

// Stores each distinct sequence once.
template <class Sequence>
struct Pool {
  std::vector<unsigned> items;
  std::map<Sequence, std::size_t> offsets;

  std::size_t add(const Sequence& sequence) {
    const auto [entry, is_new] = offsets.emplace(sequence, items.size());
    if (is_new) {
      for (const auto item : sequence) items.push_back(static_cast<unsigned>(item));
    }
    return entry->second;
  }

  void print(raw_ostream& out, llvm::StringRef declaration) const {
    out << "constexpr " << declaration << "[] = {" << llvm::interleaved(items) << "};\n";
  }
};

std::string spelt(const char* type, auto value) {
  return std::string(type) + '(' + std::to_string(static_cast<unsigned>(value)) + "),";
}

raw_ostream& operator<<(raw_ostream& out, const OpcodeInfo& info) {
  const auto& [size, depth, blocks, is_sparse, a, b, c, d, scale_block] = info.matrix;
  const auto& [to, from, count, is_stochastic, is_scaled, shares_scales] = info.conversion;
  return out << '{' << spelt("Category", info.category) << spelt("Flow", info.flow)
             << spelt("Space", info.space) << spelt("Touch", info.touch) << spelt("Unit", info.unit)
             << spelt("Group", info.group) << '{' << spelt("", size) << spelt("", depth)
             << spelt("", blocks) << spelt("", is_sparse) << spelt("Element", a)
             << spelt("Element", b) << spelt("Element", c) << spelt("Element", d)
             << spelt("", scale_block) << "},{" << spelt("Element", to) << spelt("Element", from)
             << spelt("", count) << spelt("", is_stochastic) << spelt("", is_scaled)
             << spelt("", shares_scales) << "}," << info.flags << '}';
}

class Tables {
 public:
  Tables() {
    for (const Encoding& encoding : encodings_) mnemonics_.insert(encoding.mnemonic);
    std::map<std::string, const Encoding*> examples;
    for (const Encoding& encoding : encodings_) {
      examples.emplace(opcode_of(encoding.mnemonic, encoding), &encoding);
      examples.emplace(opcode_of(encoding.y_mnemonic, encoding), &encoding);
    }
    examples.erase("none");
    infos_ = classify(examples);
  }

  void write_names(raw_ostream& out) {
    for (const auto& [name, info] : infos_) out << name << ",\n";
  }

  void write_opcodes(raw_ostream& out) {
    Pool<std::string> text;
    out << "constexpr Name names[] = {{},\n";
    for (const auto& [name, info] : infos_)
      out << '{' << text.add(name) << ',' << name.size() << "},\n";
    out << "};\nconstexpr OpcodeInfo infos[] = {{},\n";
    for (const auto& [name, info] : infos_) out << info << ",  // " << name << '\n';
    out << "};\n";
    text.print(out, "char name_text");
  }

  void write_encodings(raw_ostream& out) {
    Pool<std::string> text;
    Pool<std::vector<Field>> layouts;
    out << "constexpr Encoding encodings[] = {\n";
    for (const Encoding& it : encodings_) {
      if (it.mnemonic.empty()) {
        out << "{},\n";
        continue;
      }
      out << "{Opcode::" << opcode_of(it.mnemonic, it)
          << ",Opcode::" << opcode_of(it.y_mnemonic, it) << ',' << text.add(it.mnemonic + '\0')
          << ',' << layouts.add(it.layout) << ',' << it.layout.size() << ',' << it.traits << "},\n";
    }
    out << "};\n";
    text.print(out, "char mnemonic_text");
    layouts.print(out, "std::uint8_t layout_fields");
  }

 private:
  const std::string& opcode_of(const std::string& mnemonic, const Encoding& encoding) {
    const auto [entry, is_new] = opcodes_.try_emplace({mnemonic, encoding.writes_mask}, "none");
    if (is_new && !mnemonic.empty())
      entry->second = opcode_name(mnemonic, encoding.writes_mask, mnemonics_);
    return entry->second;
  }

  std::vector<Encoding> encodings_ = all_encodings();
  std::set<std::string> mnemonics_;
  std::map<std::pair<std::string, bool>, std::string> opcodes_;
  std::map<std::string, OpcodeInfo> infos_;
};

}  // namespace
}  // namespace wavekiln::isa

int main(int argc, char** argv) {
  using wavekiln::isa::Tables;
  if (argc != 2) llvm::reportFatalUsageError("usage: wavekiln-isa-gen FOLDER");
  Tables tables;
  const llvm::ExitOnError check;
  for (const auto& [name, write] : {std::pair{"/opcode_names.inc", &Tables::write_names},
                                    std::pair{"/opcode_table.inc", &Tables::write_opcodes},
                                    std::pair{"/encodings.inc", &Tables::write_encodings}}) {
    check(llvm::writeToOutput(argv[1] + std::string(name), [&](llvm::raw_ostream& out) {
      (tables.*write)(out << "// Generated by wavekiln-isa-gen.\n");
      return llvm::Error::success();
    }));
  }
}
