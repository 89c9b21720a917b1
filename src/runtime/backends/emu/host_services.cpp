#include "runtime/backends/emu/host_services.h"

#include <atomic>
#include <cstdio>

#include "emu/interpreter/register_file.h"
#include "emu/ir/fault.h"
#include "runtime/backends/emu/printf.h"

#include "support/text.h"
#include "support/try.h"

namespace wavekiln::emu {
namespace {

enum Service : u8 { printing = 2, device_memory = 3 };

// amd_signal_t. Device code interrupts the host only if there is a mailbox.
struct alignas(64) Doorbell {
  i64 kind;
  u64 value;
  u64 mailbox;
  u32 event;
};

// The lists link packets by a number whose low bits are an index. Zero ends a list.
struct Buffer {
  u64 headers;
  u64 payloads;
  u64 doorbell;
  u64 free_list;
  u64 ready_list;
  u64 index_mask;
  u64 mailbox;
  Doorbell signal;
};

struct Header {
  u64 next;
  LaneMask lanes;
  u32 service;
  u32 is_pending;
};

constexpr u64 payload_bytes = u64{row_lanes} * 8 * sizeof(u64);
constexpr u64 heap_bytes = u64{128} * 1024;

constexpr std::size_t most_message_words = 1 << 21;

// Where the parts lie, worked out from the buffer's own address.
struct Layout {
  u64 base;
  u64 packet_count;

  [[nodiscard]] Buffer& buffer() const { return *reinterpret_cast<Buffer*>(pointer_to(base)); }
  [[nodiscard]] Header& header(u64 packet) const {
    return reinterpret_cast<Header*>(&buffer() + 1)[packet % packet_count];
  }
  [[nodiscard]] u64 payload(u64 packet) const {
    return base + align_up(sizeof(Buffer) + packet_count * sizeof(Header), page_bytes) +
           packet % packet_count * payload_bytes;
  }
};

Fault bad_request(std::string_view problem) {
  return {.rule = "bad-hostcall",
          .what = cat("asked the host ", problem),
          .fix = "look for a stray store, or a bad pointer given to printf or free"};
}

}  // namespace

// Launches on other streams may bring threads of their own.
HostServices::HostServices(const DeviceMemory& memory, unsigned resident_waves)
    : memory_(memory), packet_count_(std::bit_ceil(u64{resident_waves} + 4096)) {}

Result<u64> HostServices::hostcall_buffer() {
  const std::scoped_lock lock(mutex_);
  if (buffer_) return buffer_->base();
  const u64 size = Layout{0, packet_count_}.payload(packet_count_ - 1) + payload_bytes;
  buffer_ = TRY(memory_.allocate(size, Owner::module));

  const Layout layout{buffer_->base(), packet_count_};
  Buffer& buffer = layout.buffer();
  buffer = {.headers = address_of(&layout.header(0)),
            .payloads = layout.payload(0),
            .doorbell = address_of(&buffer.signal),
            .free_list = 1,
            .index_mask = packet_count_ - 1,
            .signal = {.kind = 1, .mailbox = address_of(&buffer.mailbox)}};
  for (u64 packet = 1; packet < packet_count_; ++packet) layout.header(packet).next = packet + 1;
  return layout.base;
}

// All zero is an empty heap, which asks for its slabs as it needs them.
Result<u64> HostServices::heap() {
  const std::scoped_lock lock(mutex_);
  if (!heap_) heap_ = TRY(memory_.allocate(heap_bytes, Owner::module));
  return heap_->base();
}

bool HostServices::serve() {
  const std::scoped_lock lock(mutex_);
  if (!buffer_) return false;
  const std::size_t blocks_before = blocks_.size();
  const Layout layout{buffer_->base(), packet_count_};
  u64 packet = std::atomic_ref(layout.buffer().ready_list).exchange(0);
  std::optional<Fault> fault;
  for (u64 served = 0; packet != 0 && served < packet_count_; ++served) {
    Header& header = layout.header(packet);
    auto* lanes = reinterpret_cast<Words*>(pointer_to(layout.payload(packet)));
    try {
      for_each_lane_in(header.lanes,
                       [&](unsigned lane) { serve_lane(header.service, lanes[lane]); });
    } catch (const Fault& refusal) {
      // The other packets may be those of another launch, which must not wait for ever.
      fault = refusal;
    }
    packet = header.next;
    std::atomic_ref(header.is_pending).store(0);
  }
  if (fault) throw Fault(*fault);
  return blocks_.size() < blocks_before;
}

std::string HostServices::take_printed() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(printed_, "").value_or("");
}

void HostServices::serve_lane(u32 service, Words& words) {
  if (service == printing) return continue_message(words);
  if (service != device_memory) {
    throw Fault{
        .status = Status::not_supported,
        .rule = "unsupported-feature",
        .what = cat("uses hostcall service ", service, ", which the emulator does not provide"),
        .fix = "do without host function calls and the device's address sanitizer"};
  }
  words[0] = manage_memory(words[0], words[1]);
}

// A message comes seven words at a time. The first word has a flag for its beginning, one for its
// end, how many words follow, and from bit 8 the number that the host gave it.
void HostServices::continue_message(Words& words) {
  const u64 descriptor = words[0];
  const bool begins = bit_field(descriptor, 0, 1) != 0;
  const u64 number = begins ? ++last_message_ : descriptor >> 8;
  const auto entry = begins ? messages_.try_emplace(number).first : messages_.find(number);
  if (entry == messages_.end()) throw bad_request("to go on with a message that it never began");

  std::vector<u64>& message = entry->second;
  message.insert(message.end(), words.begin() + 1, words.begin() + 1 + bit_field(descriptor, 5, 3));
  if (message.size() > most_message_words) throw bad_request("to print more than 16 MiB at once");
  words[0] = number << 8;
  if (bit_field(descriptor, 1, 1) == 0 || message.empty()) return;

  const std::string text = format_printf(std::span(message).subspan(1));
  std::FILE* stream = (message.front() & 1) != 0 ? stderr : stdout;
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
  if (printed_) *printed_ += text;
  messages_.erase(entry);
  words[0] = text.size();
}

u64 HostServices::manage_memory(u64 address_to_free, u64 size) {
  if (address_to_free != 0) {
    if (blocks_.erase(address_to_free) == 1) return 0;
    throw bad_request(cat("to free ", hex(address_to_free), ", which malloc did not give"));
  }
  const Result<DeviceMemory::Charge> charge = memory_.charge(size);
  if (!charge) return 0;
  auto pages = memory_.allocate(size, Owner::running_kernel);
  if (!pages) return 0;
  const u64 address = pages.value()->base();
  blocks_.emplace(address, Block{std::move(pages).value(), charge.value()});
  return address;
}

}  // namespace wavekiln::emu
