// The JIT's worker. It answers each request with an image, or with nothing and a reason on stderr.
#include <unistd.h>

#include "emu/codegen/chain_builder.h"
#include "emu/codegen/host_code.h"
#include "emu/codegen/region_builder.h"
#include "support/try.h"
#include "support/worker_process.h"

namespace wavekiln::emu::jit {
namespace {

class Server {
 public:
  Result<std::string> answer(Request request) {
    std::string image = TRY(generate(request));
    if (request.shape.simd != HostSimd::avx512 || !may_be_miscompiled(image)) return image;
    request.shape.simd = HostSimd::avx2;
    return generate(request);
  }

 private:
  Result<std::string> generate(const Request& request) {
    const HostSimd simd = request.shape.simd;
    HostCodeGenerator& generator = generators_.try_emplace(simd, simd).first->second;
    const std::unique_ptr<llvm::Module> module = generator.new_module(context_);
    TRY((request.is_region() ? build_region : build_chain)(request, library_, *module));
    return generator.image_of(*module, request.is_region());
  }

  llvm::LLVMContext context_;
  SemanticLibrary library_{context_};
  std::map<HostSimd, HostCodeGenerator> generators_;
};

}  // namespace
}  // namespace wavekiln::emu::jit

// NOLINTNEXTLINE(bugprone-exception-escape): the emulator does without a worker that has died.
int main() {
  using namespace wavekiln;
  if (!become_worker()) return 2;
  emu::jit::Server server;
  while (const std::optional<std::string> request = receive_message(worker_socket)) {
    const Result<std::string> image = server.answer(emu::jit::Request::decode(*request));
    if (!image) llvm::errs() << image.error().message << '\n';
    send_message(worker_socket, image ? image.value() : "");
  }
  _exit(0);
}
