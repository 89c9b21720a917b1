// What libFuzzer feeds, chosen by $FUZZ_TARGET. scripts/fuzz makes the seeds and runs each.
#include <cstdlib>
#include <map>

#include "build/compile/message.h"
#include "build/compile/source.h"
#include "cli/npy.h"
#include "diagnose/examination.h"
#include "diagnose/loader_rules.h"
#include "edit/disasm/listing.h"
#include "edit/inspect/json.h"
#include "formats/object/listing_header.h"
#include "isa/decoder.h"
#include "support/file.h"
#include "support/host.h"
#include "support/try.h"
#include "wavekiln/runtime.h"

namespace wavekiln {
namespace {

Result<> code_object(ByteView bytes) {
  static disasm::Dictionaries dictionaries;
  std::ignore = select_code(bytes, "it", TargetId::parse("gfx942").value().as_device());
  const auto outline = TRY(disasm::Outline::lift(bytes, "it", dictionaries));
  TRY(write_listing(outline, dictionaries, [](std::string_view) { return Result<>(); }));
  packed_listing(outline);
  return {};
}

Result<> metadata(ByteView bytes) {
  std::ignore = parse_version2_metadata(bytes);
  TRY(parse_metadata(bytes));
  return {};
}

// All that `inspect` and `check` read, and the rewriting that `patch` does.
Result<> any_file(ByteView bytes) {
  const Descriptor memory = TRY(file_in_memory(as_text(bytes)));
  std::ignore = inspect_as_json(memory.path(), {}, [](std::string_view) {});
  const DeviceFile file = TRY(DeviceFile::open(memory.path()));
  examine(file, {});
  static const Bytes larger(20'000);
  TRY(file.with({{0, Patchwork(larger)}}));
  return {};
}

Result<> listing(ByteView bytes) {
  const Input input = TRY(prepare_input({"", std::string(as_text(bytes))}));
  for (const std::string_view text : split_listings(input.contents)) {
    if (const auto header = TRY(ListingHeader::read(text, "it"))) std::ignore = header->to_string();
  }
  return {};
}

Result<> npy(ByteView bytes) {
  const Descriptor memory = TRY(file_in_memory(as_text(bytes)));
  std::ignore = TRY(cli::read_npy(memory.path())).to_string();
  return {};
}

Result<> message(ByteView bytes) {
  if (auto job = decode_job(as_text(bytes))) encode(std::move(*job));
  if (auto outcome = decode_outcome(as_text(bytes))) encode(std::move(*outcome));
  return {};
}

bool may_loop(const std::string& target, ByteView words) {
  static auto& decoders = *new std::map<std::string, isa::Decoder>;
  isa::Decoder& decoder =
      decoders.try_emplace(target, *TargetId::parse(target)->processor).first->second;
  for (; words.size() >= 4; words = words.subspan(4)) {
    const auto instruction = decoder.decode(words);
    for (const char* part : {"branch", "pc_", "call", "rfe", "subvector"}) {
      if (instruction && instruction->mnemonic.find(part) != std::string_view::npos) return true;
    }
  }
  return false;
}

// The first byte picks one of the kernels in $FUZZ_KERNELS, and the rest go where it says "HERE".
template <bool HasBudget>
Result<> instructions(ByteView bytes) {
  constexpr std::array targets{"gfx803",  "gfx906",  "gfx942", "gfx950",
                               "gfx1030", "gfx1100", "gfx1201"};
  constexpr std::size_t room = 64;
  if (bytes.size() < 5) return {};
  const std::string target = targets[static_cast<unsigned>(bytes[0]) % targets.size()];
  static auto& devices = *new std::map<std::string, Device>;
  if (!devices.contains(target)) devices.emplace(target, open_device("emu:" + target).value());
  const Device& device = devices.at(target);

  std::string image = read_file(environment("FUZZ_KERNELS") + '/' + target).value();
  const std::string_view words = as_text(bytes).substr(1, room);
  const std::size_t at = image.find("HERE");
  image.replace(at, words.size(), words);
  if (!HasBudget && may_loop(target, as_bytes(image).subspan(at, room + 16))) return {};
  const Kernel kernel = device.load(as_bytes(image))->kernel("k").value();
  return kernel.launch({.block = {100}}, device.allocate(4096).value());
}

// The script has every segment compiled. There has to be code for each.
Result<> through_jit(ByteView bytes) {
  Result<> result = instructions<false>(bytes);
  if (!result && result.error().rule == "no-compiler") std::abort();
  return result;
}

}  // namespace
}  // namespace wavekiln

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, std::size_t size) {
  using namespace wavekiln;
  static const auto target = std::map<std::string, Result<> (*)(ByteView)>{
      {"code-object", code_object},
      {"metadata", metadata},
      {"bundle", any_file},
      {"host-file", any_file},
      {"listing", listing},
      {"npy", npy},
      {"message", message},
      {"instructions", instructions<true>},
      {"jit", through_jit},
      {"narrow", through_jit},
      {"shortcuts",
       instructions<false>}}.at(environment("FUZZ_TARGET"));
  // A refusal has to give a reason.
  const Result<> result = target({data, size});
  if (!result && result.error().message.empty()) std::abort();
  return 0;
}
