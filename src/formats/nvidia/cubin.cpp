// A cubin is an ELF file. What its kernels need is in lists of attributes, whose numbers are those
// that `cuobjdump -elf` names: ".nv.info" for all kernels, and ".nv.info.NAME" for one.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/ELF.h>

#include <algorithm>
#include <map>

#include "formats/nvidia/image.h"
#include "support/try.h"

namespace wavekiln::nvidia {
namespace {

using namespace llvm::ELF;
using Elf = llvm::object::ELF64LEFile;

enum Attribute : std::uint8_t {
  max_threads = 0x05,
  is_architecture_specific = 0x09,  // In ".nv.compat".
  required_threads = 0x10,
  stack_bytes = 0x12,
  parameter = 0x17,
  register_count = 0x2f,
};
constexpr unsigned entry_flag = 0x10;  // In a symbol's st_other.

// Each is a format, a number, and 16 bits that are the value or the length of one that follows.
void for_each_attribute(ByteView list, auto visit) {
  constexpr std::byte has_length{4};
  while (list.size() >= 4) {
    const std::size_t length =
        list[0] == has_length
            ? std::min<std::size_t>(load<std::uint16_t>(&list[2]), list.size() - 4)
            : 0;
    std::array<std::uint32_t, 3> words{load<std::uint16_t>(&list[2])};
    std::ranges::copy(list.subspan(4, std::min(length, sizeof words)),
                      reinterpret_cast<std::byte*>(words.data()));
    visit(std::to_integer<unsigned>(list[1]), words);
    list = list.subspan(4 + length);
  }
}

class Reader {
 public:
  Reader(ByteView bytes, std::string_view name) : bytes_(to_bytes(bytes)), name_(name) {}

  Result<NvidiaTarget> target() {
    const Elf elf = TRY(open());
    const auto& header = elf.getHeader();
    const bool is_old = header.e_ident[EI_ABIVERSION] <= ELFABIVERSION_CUDA_V1;
    bool is_specific =
        (header.e_flags & (is_old ? EF_CUDA_ACCELERATORS_V1 : EF_CUDA_ACCELERATORS)) != 0;
    for_each_attribute(contents(elf, ".nv.compat"), [&](unsigned attribute, const auto& words) {
      if (attribute == is_architecture_specific) is_specific = words[0] != 0;
    });
    return NvidiaTarget{bit_field(header.e_flags, is_old ? 0 : EF_CUDA_SM_OFFSET, 8),
                        is_specific ? "a" : ""};
  }

  Result<Contents> read() {
    const Elf elf = TRY(open());
    if (!sections_.contains(".symtab")) return Contents{};
    const Elf::Elf_Shdr& table = *sections_[".symtab"];
    const llvm::StringRef names = TRY(checked(elf.getStringTableForSymtab(table)));
    const auto symbols = TRY(checked(elf.symbols(&table)));
    Contents found;
    std::map<std::size_t, std::size_t> kernel_of_symbol;
    for (const auto& symbol : symbols) {
      std::string name = TRY(checked(symbol.getName(names))).str();
      if (symbol.isUndefined()) continue;
      if (symbol.getType() == STT_OBJECT) found.variables.push_back(name);
      if (symbol.getType() != STT_FUNC) continue;
      if ((symbol.st_other & entry_flag) == 0) {
        found.functions.push_back(std::move(name));
        continue;
      }
      kernel_of_symbol[&symbol - symbols.data()] = found.kernels.size();
      found.kernels.push_back(read_kernel(elf, name));
    }
    for_each_attribute(contents(elf, ".nv.info"), [&](unsigned attribute, const auto& words) {
      const auto kernel = kernel_of_symbol.find(words[0]);
      if (kernel == kernel_of_symbol.end()) return;
      if (attribute == register_count) found.kernels[kernel->second].vgprs = words[1];
      if (attribute == stack_bytes) found.kernels[kernel->second].scratch_bytes = words[1];
    });
    return found;
  }

 private:
  template <class T>
  Result<T> checked(llvm::Expected<T> value) const {
    if (!value) return damaged(name_, llvm::toString(value.takeError()));
    return std::move(*value);
  }

  Result<Elf> open() {
    if (!is_cubin(bytes_)) return damaged(name_, "an entry is no cubin");
    const Elf elf = TRY(checked(Elf::create(as_text(bytes_))));
    for (const auto& section : TRY(checked(elf.sections())))
      sections_[TRY(checked(elf.getSectionName(section))).str()] = &section;
    return elf;
  }

  ByteView contents(const Elf& elf, const std::string& section) {
    if (!sections_.contains(section)) return {};
    return as_bytes(
        llvm::toStringRef(llvm::expectedToOptional(elf.getSectionContents(*sections_[section]))
                              .value_or(llvm::ArrayRef<std::uint8_t>())));
  }

  KernelMetadata read_kernel(const Elf& elf, const std::string& name) {
    KernelMetadata kernel{.name = name, .wave_size = 32, .max_workgroup_size = 1024};
    for_each_attribute(
        contents(elf, ".nv.info." + name), [&](unsigned attribute, const auto& words) {
          if (attribute == max_threads || attribute == required_threads)
            kernel.max_workgroup_size = words[0] * words[1] * words[2];
          if (attribute != parameter) return;
          const ArgumentMetadata& added = kernel.arguments.emplace_back(ArgumentMetadata{
              .kind = "by_value", .offset = words[1] >> 16, .size = words[2] >> 18});
          kernel.kernarg_bytes = std::max(kernel.kernarg_bytes, added.offset + added.size);
        });
    std::ranges::sort(kernel.arguments, {}, &ArgumentMetadata::offset);
    if (const auto shared = sections_.find(".nv.shared." + name); shared != sections_.end())
      kernel.lds_bytes = shared->second->sh_size;
    return kernel;
  }

  Bytes bytes_;  // A copy, which is aligned.
  std::string_view name_;
  std::map<std::string, const Elf::Elf_Shdr*> sections_;
};

}  // namespace

bool is_cubin(ByteView bytes) {
  return bytes.size() >= sizeof(Elf64_Ehdr) && as_text(bytes).starts_with(ElfMagic) &&
         load<Elf64_Ehdr>(bytes.data()).e_machine == EM_CUDA;
}

Result<NvidiaTarget> target_of_cubin(ByteView bytes, std::string_view name) {
  return Reader(bytes, name).target();
}

Result<Contents> read_cubin(ByteView bytes, std::string_view name) {
  return Reader(bytes, name).read();
}

}  // namespace wavekiln::nvidia
