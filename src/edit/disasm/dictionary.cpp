#include "edit/disasm/dictionary.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCFixup.h>
#include <llvm/MC/MCObjectFileInfo.h>
#include <llvm/MC/MCParser/MCAsmParser.h>
#include <llvm/MC/MCParser/MCTargetAsmParser.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/StringSaver.h>
#include <llvm/Support/TargetSelect.h>

#include <mutex>

#include "isa/machine_code.h"

namespace wavekiln::disasm {
namespace {

using isa::amdgpu;

// About 100 bytes each.
constexpr std::size_t most_entries_kept = 600'000;
constexpr std::uint32_t never_reproducible = 0;

bool encodes_to(const llvm::MCCodeEmitter& emitter, const llvm::MCInst& instruction,
                const llvm::MCSubtargetInfo& subtarget, llvm::StringRef bytes) {
  llvm::SmallString<32> encoded;
  llvm::SmallVector<llvm::MCFixup, 1> fixups;
  emitter.encodeInstruction(instruction, encoded, fixups, subtarget);
  return fixups.empty() && encoded == bytes;
}

// Hands on what the assembler parses, and builds nothing.
class Listener : public llvm::MCStreamer {
 public:
  Listener(llvm::MCContext& context, llvm::function_ref<void(const llvm::MCInst&)> hear)
      : MCStreamer(context), hear_(hear) {}

  void emitInstruction(const llvm::MCInst& instruction, const llvm::MCSubtargetInfo&) override {
    hear_(instruction);
  }
  bool emitSymbolAttribute(llvm::MCSymbol*, llvm::MCSymbolAttr) override { return true; }
  void emitCommonSymbol(llvm::MCSymbol*, std::uint64_t, llvm::Align) override {}

 private:
  llvm::function_ref<void(const llvm::MCInst&)> hear_;
};

}  // namespace

class Dictionary::State {
 public:
  State(const TargetId& target, bool wave64)
      : processor_(*target.processor), features_(target.llvm_features(wave64)) {
    if (!target.processor->has_disassembler()) return;
    static std::once_flag once;
    std::call_once(once, LLVMInitializeAMDGPUAsmParser);
    decoder_ = std::make_unique<isa::Decoder>(processor_, features_);
    isa::MachineCode& mc = decoder_->machine_code();
    emitter_.reset(amdgpu().createMCCodeEmitter(*mc.instructions, mc.context));
  }

  // No instruction starts with the whole of another, so a prefix that is known is the answer.
  Entry look_up(ByteView code) {
    if (!decoder_) return {};
    const auto first = load<std::uint32_t>(code.data());
    if (const auto found = one_word_.find(first); found != one_word_.end()) return found->second;
    const bool is_usable_key = code.size() >= 8 && load<std::uint32_t>(&code[4]) != UINT32_MAX;
    if (is_usable_key) {
      const auto found = two_words_.find(load<std::uint64_t>(code.data()));
      if (found != two_words_.end()) return found->second;
    }
    for (std::size_t size = is_usable_key ? 12 : 8; size <= std::min(longest_, code.size());
         size += 4) {
      const auto found = others_.find(as_text(code.first(size)));
      if (found != others_.end()) return found->second;
    }

    const auto instruction = decoder_->decode(code);
    if (!instruction) return {};
    const llvm::StringRef bytes = as_text(code.first(instruction->size));
    Entry entry = describe(*decoder_, *instruction, bytes);
    if (entry.shape == never_reproducible && processor_.has_true16())
      entry = with_halves_named(code.first(entry.size)).value_or(entry);
    if (entry.size == 4) return one_word_[first] = entry;
    if (entry.size == 8 && is_usable_key)
      return two_words_[load<std::uint64_t>(code.data())] = entry;
    longest_ = std::max(longest_, bytes.size());
    return others_[bytes] = entry;
  }

  bool is_reproducible(std::uint32_t shape) {
    if (shape >= verdicts_.size()) try_new_shapes();
    return verdicts_[shape];
  }

  [[nodiscard]] std::size_t size() const {
    return one_word_.size() + two_words_.size() + others_.size();
  }

 private:
  struct Sample {
    std::size_t text_offset = 0;
    std::string bytes;
  };

  // By default, LLVM has no text for the high half of a register in GFX12's short encodings.
  std::optional<Entry> with_halves_named(ByteView code) {
    if (!of_halves_)
      of_halves_ = std::make_unique<isa::Decoder>(processor_, features_ + ",+real-true16");
    const auto instruction = of_halves_->decode(code);
    if (!instruction) return std::nullopt;
    const Entry entry = describe(*of_halves_, *instruction, as_text(code.first(instruction->size)));
    return entry.shape != never_reproducible ? std::optional(entry) : std::nullopt;
  }

  Entry describe(isa::Decoder& decoder, const isa::Instruction& instruction,
                 llvm::StringRef bytes) {
    const isa::MachineCode& mc = decoder.machine_code();
    Entry entry{.text = texts_.save(decoder.print_last()),
                .shape = never_reproducible,
                .scalar = scalar_role_of(decoder, instruction),
                .size = static_cast<std::uint8_t>(instruction.size)};
    // The printer marks what it knows to be invalid, and the encoder aborts on some of that.
    if (entry.text.find("/*") != std::string_view::npos ||
        !encodes_to(*emitter_, mc.last, *mc.subtarget, bytes)) {
      return entry;
    }
    const auto [shape, is_new] =
        shapes_.try_emplace(shape_of(mc, instruction, entry), shapes_.size() + 1);
    entry.shape = shape->second;
    if (is_new) {
      untried_.push_back({untried_text_.size(), bytes.str()});
      (untried_text_ += entry.text) += '\n';
    }
    return entry;
  }

  // Which general register is named matters to the assembler only by its alignment, and by whether
  // it is one named before or one of the last. Matrix and dual instructions have further rules, and
  // keep every number.
  static std::string shape_of(const isa::MachineCode& mc, const isa::Instruction& decoded,
                              const Entry& entry) {
    const llvm::StringRef text = entry.text;
    if (decoded.info().category == isa::Category::matrix || decoded.is_dual()) return text.str();
    const llvm::MCInst& instruction = mc.last;
    llvm::SmallVector<std::uint64_t, 16> shape{instruction.getOpcode()};
    for (const llvm::MCOperand& operand : instruction) {
      if (operand.isExpr()) return text.str();
      if (!operand.isReg()) {
        shape.push_back(entry.is_branch() ? 0 : operand.getImm());
        continue;
      }
      const unsigned encoding = mc.registers->getEncodingValue(operand.getReg());
      const bool is_scalar = bit_field(encoding, 10, 2) == 0;
      const bool is_single =
          mc.registers->subregs(operand.getReg()).empty() ||
          !llvm::StringRef(mc.registers->getName(operand.getReg())).contains('_');
      const auto* same = llvm::find_if(instruction, [&](const llvm::MCOperand& other) {
        return other.isReg() && other.getReg() == operand.getReg();
      });
      // LLVM also decodes a run of VGPRs that goes past the last one.
      const bool is_near_end =
          is_scalar ? encoding >= 100 : !is_single && bit_field(encoding, 0, 10) > 256 - 32;
      const unsigned kept = is_near_end ? ~0U : ~0x3ffU | (is_single ? 0 : 1);
      shape.push_back((encoding & kept) | (is_scalar ? same - instruction.begin() : 0) << 32);
    }
    return std::string(as_text(std::as_bytes(std::span(shape))));
  }

  void try_new_shapes() {
    const isa::MachineCode& mc = (of_halves_ ? of_halves_ : decoder_)->machine_code();
    const std::size_t first = verdicts_.size();
    verdicts_.resize(first + untried_.size());
    llvm::SourceMgr sources;
    sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(untried_text_), {});
    sources.setDiagHandler([](const llvm::SMDiagnostic&, void*) {});
    const llvm::MCTargetOptions options;
    llvm::MCContext context(mc.triple, mc.syntax.get(), mc.registers.get(), mc.subtarget.get(),
                            &sources, &options);
    context.setDiagnosticHandler([](auto&&...) {});
    const std::unique_ptr<llvm::MCObjectFileInfo> file_info(
        amdgpu().createMCObjectFileInfo(context, /*PIC=*/true));
    context.setObjectFileInfo(file_info.get());

    const auto hear = [&](const llvm::MCInst& parsed) {
      const std::size_t offset = parsed.getLoc().getPointer() - untried_text_.data();
      const auto sample = std::ranges::upper_bound(untried_, offset, {}, &Sample::text_offset) - 1;
      verdicts_[first + (sample - untried_.begin())] =
          encodes_to(*emitter_, parsed, *mc.subtarget, sample->bytes);
    };
    Listener listener(context, hear);
    amdgpu().createNullTargetStreamer(listener);
    const std::unique_ptr<llvm::MCAsmParser> parser(
        llvm::createMCAsmParser(sources, context, listener, *mc.syntax));
    const std::unique_ptr<llvm::MCTargetAsmParser> target_parser(
        amdgpu().createMCAsmParser(*mc.subtarget, *parser, *mc.instructions, options));
    parser->setTargetParser(*target_parser);
    parser->Run(/*NoInitialTextSection=*/false, /*NoFinalize=*/true);
    untried_.clear();
    untried_text_.clear();
  }

  const Processor& processor_;
  std::string features_;
  std::unique_ptr<isa::Decoder> decoder_;
  std::unique_ptr<isa::Decoder> of_halves_;  // Made when it is first needed.
  std::unique_ptr<llvm::MCCodeEmitter> emitter_;
  llvm::BumpPtrAllocator storage_;
  llvm::StringSaver texts_{storage_};

  // DenseMap reserves the two largest keys, which no single word is.
  llvm::DenseMap<std::uint64_t, Entry> one_word_;
  llvm::DenseMap<std::uint64_t, Entry> two_words_;
  llvm::StringMap<Entry> others_;
  std::size_t longest_ = 0;

  llvm::StringMap<std::uint32_t> shapes_;
  std::vector<bool> verdicts_{false};
  std::vector<Sample> untried_;
  std::string untried_text_;
};

Dictionary::Dictionary(const TargetId& target, bool wave64)
    : state_(std::make_unique<State>(target, wave64)) {}
Dictionary::~Dictionary() = default;

Entry Dictionary::look_up(ByteView code) { return state_->look_up(code); }
bool Dictionary::is_reproducible(const Entry& entry) {
  return state_->is_reproducible(entry.shape);
}
std::size_t Dictionary::size() const { return state_->size(); }

Dictionary& Dictionaries::of(const TargetId& target, bool wave64) {
  std::size_t entries = 0;
  for (const auto& [key, dictionary] : kept_) entries += dictionary->size();
  if (entries > most_entries_kept) kept_.clear();
  std::unique_ptr<Dictionary>& dictionary = kept_[{target.to_string(), wave64}];
  if (!dictionary) dictionary = std::make_unique<Dictionary>(target, wave64);
  return *dictionary;
}

}  // namespace wavekiln::disasm
