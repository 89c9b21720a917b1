// Gets host code for requests: from memory, from the cache on disk, or else from the worker. That
// happens on a thread of its own, and the thread and the worker last only while there is work.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "emu/interpreter/handler.h"
#include "support/mapping.h"
#include "support/worker_process.h"

namespace wavekiln::emu::jit {

enum class Policy : u8 {
  off,
  when_hot,
  // For testing the JIT: a wave waits for its code, and faults if there is none.
  always,
  when_repeated,  // It has then watched all the segments of a chain, and not only the first.
  narrow,         // Whatever can be a region is one, and the rest is interpreted.
};

// From WAVEKILN_EMU_JIT.
Result<Policy> wanted_policy();

enum class Effort : u8 {
  look_up,  // Only code that has been made before.
  vote,     // The same, unless this is the last of the votes that make it hot.
  generate,
};

// The cache keeps the count, so a program that is run again and again gets its code in the end.
inline constexpr unsigned votes_when_hot = 4;

class Compiler {
 public:
  // It is called on the compiler's thread, with null if the effort was too small. The code lasts as
  // long as the compiler.
  using Receiver = std::function<void(const Result<Handler>&)>;

  Compiler(Policy policy, HostSimd simd);
  Compiler(const Compiler&) = delete;
  Compiler& operator=(const Compiler&) = delete;
  ~Compiler();

  [[nodiscard]] Policy policy() const { return policy_; }
  [[nodiscard]] bool is_tested() const { return policy_ >= Policy::always; }
  [[nodiscard]] HostSimd simd() const { return simd_; }

  // Of an encoded Request. Thread-safe.
  void submit(std::string request, Effort effort, Receiver receiver);

 private:
  struct Order {
    std::string request;
    Effort effort;
    Receiver receiver;
  };

  void serve();
  bool retire();
  std::optional<Order> next_order();
  Result<Handler> code_for(const Order& order);
  Result<std::string> generate(const std::string& request);
  Result<Handler> install(std::string_view image);

  Policy policy_;
  HostSimd simd_;

  std::mutex mutex_;
  std::condition_variable ordered_;
  std::deque<Order> orders_;
  bool is_closing_ = false;

  // Only the thread uses these.
  std::unique_ptr<WorkerProcess> worker_;
  std::unordered_map<std::string, Handler> installed_;  // By the key in the cache.
  std::vector<Mapping> images_;
  u64 image_bytes_ = 0;

  std::jthread thread_;
};

}  // namespace wavekiln::emu::jit
