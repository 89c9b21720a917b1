#include "support/cache.h"
#include "cli/command.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

class Cache final : public Command {
 public:
  Description describe() override {
    return {"cache",
            "Show where the cache of compiled code is and how full, or empty it",
            {{"--clear", "", &clears_, "Remove everything in it"}},
            R"(Examples:
  wavekiln cache
  wavekiln cache --clear

It is under XDG_CACHE_HOME or ~/.cache, and WAVEKILN_CACHE_MIB sets its limit.)"};
  }

  Result<> run() override {
    if (cache_folder().empty())
      return usage_error("there is no cache", "set HOME, or XDG_CACHE_HOME to an absolute path");
    const std::uint64_t limit = TRY(cache_limit());
    if (clears_) TRY(clear_cache());
    const CacheUsage usage = cache_usage();
    print(cat(printable(cache_folder().string()), ": ", count_of(usage.entries, "file"), ", ",
              usage.bytes >> 10, " KiB of at most ", limit >> 20, " MiB"));
    return {};
  }

 private:
  bool clears_ = false;
};

}  // namespace

std::unique_ptr<Command> cache_command() { return std::make_unique<Cache>(); }

}  // namespace wavekiln::cli
