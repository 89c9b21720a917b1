#include "build/compile/worker/callee_resources.h"

#include <llvm/Object/ELFObjectFile.h>

#include <map>
#include <set>

#include "build/compile/worker/report.h"
#include "diagnose/diagnosis.h"
#include "formats/object/metadata_edit.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using File = llvm::object::ELF64LEObjectFile;

// What linking needs to know of one relocatable object. The linker has accepted it already.
struct Unit {
  explicit Unit(std::string& object) : bytes(object) {
    const File file = llvm::cantFail(File::create(llvm::MemoryBufferRef(object, "")));
    for (const llvm::object::ELFSymbolRef symbol : file.symbols()) {
      llvm::StringRef name = llvm::expectedToOptional(symbol.getName()).value_or("");
      const auto& entry = *llvm::cantFail(file.getSymbol(symbol.getRawDataRefImpl()));
      const auto section = llvm::expectedToOptional(file.getELFFile().getSection(entry.st_shndx));
      if (entry.isUndefined()) {
        wanted.insert(name.str());
      } else if (name.consume_back(".private_seg_size")) {
        stacks[name.str()] = entry.st_value;
      } else if (name.ends_with(".kd") && section) {
        descriptors[name.str()] = (*section)->sh_offset + entry.st_value;
      } else if (entry.getType() == llvm::ELF::STT_FUNC && entry.isExternal()) {
        functions.insert(name.str());
      }
    }
  }

  std::string& bytes;
  std::set<std::string> wanted;
  std::set<std::string> functions;
  std::map<std::string, std::uint64_t> stacks;       // Of each function, with its own callees.
  std::map<std::string, std::uint64_t> descriptors;  // Their places in the file.
};

// The most stack that a call out of the unit can take. Empty if it makes none. A circle of calls is
// recursion, which the dynamic stack is for.
std::optional<std::uint64_t> foreign_stack(
    const Unit& unit, std::span<const Unit> units,
    std::map<const Unit*, std::optional<std::uint64_t>>& known) {
  if (!known.try_emplace(&unit).second) return known[&unit];
  std::optional<std::uint64_t> most;
  for (const Unit& other : units) {
    for (const std::string& name : unit.wanted) {
      if (!other.functions.contains(name)) continue;
      const auto own = other.stacks.find(name);
      most = std::max(most.value_or(0), (own != other.stacks.end() ? own->second : 0) +
                                            foreign_stack(other, units, known).value_or(0));
    }
  }
  return known[&unit] = most;
}

// The longer notes go to the end of the file, where their section's header is then pointed.
void rewrite_metadata(std::string& object, std::span<const KernelMetadata> kernels) {
  const std::string old = object;
  const auto elf = llvm::cantFail(llvm::object::ELF64LEFile::create(old));
  for (const auto& section : llvm::cantFail(elf.sections())) {
    if (section.sh_type != llvm::ELF::SHT_NOTE) continue;
    Bytes notes;
    llvm::Error error = llvm::Error::success();
    for (const auto note : elf.notes(section, error)) {
      Bytes contents = to_bytes(as_bytes(note.getDescAsStringRef(4)));
      if (note.getType() == llvm::ELF::NT_AMDGPU_METADATA) {
        for (const KernelMetadata& kernel : kernels) set_resources(contents, kernel);
      }
      const std::string owner = note.getName().str() + '\0';
      for (const std::size_t word : {owner.size(), contents.size(), std::size_t{note.getType()}})
        append_value<std::uint32_t>(notes, word);
      for (const ByteView part : {as_bytes(owner), ByteView(contents)}) {
        append(notes, part);
        notes.resize(align_up(notes.size(), 4));
      }
    }
    llvm::consumeError(std::move(error));
    auto header = section;
    object.resize(align_up(object.size(), 8));
    header.sh_offset = object.size();
    header.sh_size = notes.size();
    store(&object[reinterpret_cast<const char*>(&section) - old.data()], header);
    object += as_text(notes);
  }
}

}  // namespace

Result<bool> cover_foreign_callees(std::span<Input> objects, const CodeObject& linked) {
  std::vector<Unit> units;
  for (Input& object : objects) units.emplace_back(object.contents);
  const Processor& processor = *linked.target.processor;
  std::map<const Unit*, std::optional<std::uint64_t>> stacks;
  bool has_changed = false;
  for (Unit& unit : units) {
    const std::optional<std::uint64_t> stack = foreign_stack(unit, units, stacks);
    if (!stack) continue;
    std::vector<KernelMetadata> raised;
    for (const KernelMetadata& kernel : linked.kernels) {
      const auto at = unit.descriptors.find(kernel.symbol);
      if (at == unit.descriptors.end()) continue;
      auto descriptor = load<KernelDescriptor>(&unit.bytes[at->second]);
      KernelMetadata wanted = kernel;
      for (const Finding& finding : diagnose(linked, {&kernel})) {
        if (finding.needed && !raise_registers(descriptor, wanted, *finding.needed, processor)) {
          return compile_error(finding.diagnostic.rule, finding.diagnostic.message,
                               "use fewer registers in the functions that it calls");
        }
      }
      // A kernel that was compiled to make calls has scratch set up, even if it has none so far.
      if (descriptor.wants_scratch_offset())
        wanted.scratch_bytes = descriptor.scratch_bytes += align_up(*stack, 16);
      if (std::memcmp(&descriptor, &unit.bytes[at->second], sizeof descriptor) == 0) continue;
      store(&unit.bytes[at->second], descriptor);
      raised.push_back(std::move(wanted));
    }
    if (!raised.empty()) rewrite_metadata(unit.bytes, raised);
    has_changed |= !raised.empty();
  }
  return has_changed;
}

}  // namespace wavekiln
