#pragma once

#include <set>
#include <unordered_map>

#include "api/hsa/agent.h"

namespace wavekiln::hsa {

struct Executable;

// The bytes of a code object, before it is loaded.
struct Reader {
  ByteView bytes;
  std::string copy{};  // What `bytes` views, unless that is the program's memory.
};

struct LoadedCode {
  const Executable* executable;
  Agent* agent;
  ByteView storage;  // Where it was read from, which may have gone.
  CodeObject object;
  emu::Machine::LoadedImage image{};
  std::set<u64> checked_kernels{};
};

// A kernel's descriptor, or a variable.
struct LoadedSymbol {
  const LoadedCode* code;
  const Symbol* symbol;
  const KernelMetadata* kernel;  // Null for a variable.

  [[nodiscard]] u64 address() const { return code->image->base() + symbol->address; }
};

struct Executable {
  u32 profile;
  bool is_frozen = false;
  std::vector<std::shared_ptr<LoadedCode>> code{};
  std::deque<LoadedSymbol> symbols{};
  std::unordered_multimap<std::string_view, const LoadedSymbol*> by_name{};
};

class Loader {
 public:
  struct Found {
    const emu::Kernel* kernel;
    std::shared_ptr<LoadedCode> code;  // Keeps the kernel loaded.
  };

  Result<std::shared_ptr<LoadedCode>> load(Executable& executable, Agent& agent, ByteView bytes);

  // Null if no code is loaded there.
  [[nodiscard]] std::shared_ptr<LoadedCode> code_holding(u64 address) const;
  Result<Found> kernel_at(const Gpu& gpu, u64 descriptor_address);

  // A runtime sets a __constant__ variable with a kernel of its own, so any code that the arguments
  // of such a kernel point into has to be writable.
  void unprotect_for(const KernelMetadata& kernel, u64 arguments) const;
  // What the calling thread loaded last.
  static std::weak_ptr<LoadedCode>& latest();

 private:
  mutable std::mutex mutex_;
  std::map<u64, std::weak_ptr<LoadedCode>> by_base_;
};

}  // namespace wavekiln::hsa
