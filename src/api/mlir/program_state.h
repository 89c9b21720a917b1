// What an MLIR program has made. Its calls have no way to return an error, so any failure is
// printed and ends the program.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "wavekiln/runtime.h"

namespace wavekiln::mgpu {

[[noreturn]] void fail(const Diagnostic& error);

template <class T>
T must(Result<T>&& result) {
  if (!result) fail(result.error());
  return std::move(result).value();
}

// MLIR lowers a token to a stream or to an event, and where one passes through a loop or a branch
// it loses track of which. So one type is both: the event if one was recorded, else the stream.
struct Token {
  std::optional<Stream> stream;
  std::optional<Event> event;
  bool is_free = false;
};

class LoadedModule {
 public:
  explicit LoadedModule(Module module) : module_(std::move(module)) {}

  // It is asked for at every launch.
  const Kernel& kernel(std::string_view name);

 private:
  Module module_;
  std::mutex mutex_;
  std::map<std::string, Kernel, std::less<>> kernels_;
};

class ProgramState {
 public:
  // The device is $WAVEKILN_DEVICE, else one that runs the first code to be loaded.
  static ProgramState& get(std::span<const std::byte> first_image = {});

  [[nodiscard]] const Device& device() const { return device_; }

  // Once exit has begun, the vendor's runtime may be gone.
  [[nodiscard]] bool has_ended() const { return has_ended_; }

  // Tokens are used again, since each synchronous launch makes a stream and destroys it.
  Token& take_token();
  void give_back(Token& token);
  const Stream& stream_of(Token* token);

  void* allocate(std::size_t size, MemoryKind kind);
  void free(void* address);
  void register_memory(void* address, std::size_t size);
  void unregister_memory(void* address);
  // From there to the end of what was allocated or registered. Empty for ordinary memory.
  std::optional<Buffer> buffer_at(const void* address);
  Buffer part_at(void* address, std::size_t size);

 private:
  using Buffers = std::map<std::byte*, Buffer>;

  explicit ProgramState(Device device);

  Device device_;
  Stream default_stream_ = device_.default_stream();
  bool has_ended_ = false;
  std::mutex mutex_;
  std::vector<Token*> free_tokens_;
  std::vector<std::unique_ptr<Token>> tokens_;
  Buffers allocated_;
  Buffers registered_;  // By the host's address.
};

}  // namespace wavekiln::mgpu
