#include "api/mlir/program_state.h"

#include <cstdio>
#include <cstdlib>

#include "runtime/backends/registry.h"
#include "support/host.h"
#include "support/text.h"

namespace wavekiln::mgpu {
namespace {

Device open_chosen_device(std::span<const std::byte> image) {
  const std::string chosen = environment("WAVEKILN_DEVICE");
  if (!chosen.empty()) return must(open_device(chosen));
  Device device = must(image.empty() ? open_device(must(choose_device_for_source()))
                                     : open_device_for(image, "the program"));
  std::fprintf(stderr, "wavekiln: running on %s\n", device.info().id.c_str());
  return device;
}

Diagnostic bad_address(std::string_view action, const void* address, std::string fix) {
  return {Status::invalid_argument, "bad-address",
          cat("cannot ", action, ' ', hex(reinterpret_cast<std::uintptr_t>(address))),
          std::move(fix)};
}

}  // namespace

void fail(const Diagnostic& error) {
  std::fflush(nullptr);
  std::fprintf(stderr, "%s\n", error.to_string().c_str());
  // The program's destructors would only call the device again.
  std::_Exit(1);
}

const Kernel& LoadedModule::kernel(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  const auto found = kernels_.find(name);
  if (found != kernels_.end()) return found->second;
  return kernels_.emplace(name, must(module_.kernel(name))).first->second;
}

ProgramState::ProgramState(Device device) : device_(std::move(device)) {
  // The last chance to hear of a fault in work that nothing waited for. Being registered after the
  // device was opened, it runs before the vendor's own clean-up.
  std::atexit([] {
    must(get().device().synchronize());
    get().has_ended_ = true;
  });
}

ProgramState& ProgramState::get(std::span<const std::byte> first_image) {
  // Never destroyed, since modules are unloaded during exit.
  static ProgramState& state = *new ProgramState(open_chosen_device(first_image));
  return state;
}

Token& ProgramState::take_token() {
  const std::scoped_lock lock(mutex_);
  if (free_tokens_.empty()) return *tokens_.emplace_back(std::make_unique<Token>());
  Token& token = *free_tokens_.back();
  free_tokens_.pop_back();
  token.is_free = false;
  token.event.reset();
  return token;
}

void ProgramState::give_back(Token& token) {
  // Work that is still queued would hold up whoever got the stream next.
  if (token.stream && !must(token.stream->is_idle())) return;
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(token.is_free, true)) free_tokens_.push_back(&token);
}

const Stream& ProgramState::stream_of(Token* token) {
  if (token == nullptr) return default_stream_;
  const Stream& stream =
      token->stream ? *token->stream : token->stream.emplace(must(device_.create_stream()));
  if (token->event) must(stream.wait(*token->event));
  token->event.reset();
  return stream;
}

void* ProgramState::allocate(std::size_t size, MemoryKind kind) {
  const Buffer buffer = must(device_.allocate(size, kind));
  const std::scoped_lock lock(mutex_);
  allocated_.emplace(static_cast<std::byte*>(buffer.address()), buffer);
  return buffer.address();
}

void ProgramState::free(void* address) {
  const std::scoped_lock lock(mutex_);
  if (allocated_.erase(static_cast<std::byte*>(address)) == 0 && address != nullptr)
    fail(bad_address("free", address, "give gpu.dealloc only what gpu.alloc gave, and only once"));
}

void ProgramState::register_memory(void* address, std::size_t size) {
  if (size == 0) return;
  auto* start = static_cast<std::byte*>(address);
  std::byte* end = start + size;
  // Programs seldom unregister what they free, and malloc gives the same bytes out again.
  const std::scoped_lock lock(mutex_);
  std::erase_if(registered_, [&](const auto& entry) {
    const auto& [at, buffer] = entry;
    if (at >= end || at + buffer.size() <= start) return false;
    start = std::min(start, at);
    end = std::max(end, at + buffer.size());
    return true;
  });
  registered_.emplace(start, must(device_.map_host_memory(start, end - start)));
}

void ProgramState::unregister_memory(void* address) {
  const std::scoped_lock lock(mutex_);
  registered_.erase(static_cast<std::byte*>(address));
}

std::optional<Buffer> ProgramState::buffer_at(const void* address) {
  auto* start = static_cast<std::byte*>(const_cast<void*>(address));
  const std::scoped_lock lock(mutex_);
  for (const Buffers* buffers : {&allocated_, &registered_}) {
    const auto after = buffers->upper_bound(start);
    if (after == buffers->begin()) continue;
    const auto& [at, buffer] = *std::prev(after);
    if (start < at + buffer.size())
      return must(buffer.slice(start - at, at + buffer.size() - start));
  }
  return std::nullopt;
}

Buffer ProgramState::part_at(void* address, std::size_t size) {
  if (const std::optional<Buffer> rest = buffer_at(address)) return must(rest->slice(0, size));
  fail(bad_address("let the device reach", address,
                   "use memory from gpu.alloc, or call gpu.host_register first"));
}

}  // namespace wavekiln::mgpu
