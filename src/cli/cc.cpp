#include "cli/command.h"
#include "support/host.h"
#include "support/program.h"

namespace wavekiln::cli {
namespace {

class Cc final : public Command {
 public:
  Description describe() override {
    return {.name = "cc",
            .summary = "Stand in for hipcc, and take kernels in assembly too",
            .command_line = &words_,
            .parses_its_own_options = true};
  }

  Result<> run() override {
    words_.insert(words_.begin(), installed_path("bin/wavekiln-cc"));
    return become(words_);
  }

 private:
  Words words_;
};

}  // namespace

std::unique_ptr<Command> cc_command() { return std::make_unique<Cc>(); }

}  // namespace wavekiln::cli
