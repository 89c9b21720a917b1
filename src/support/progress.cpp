#include "support/progress.h"

#include <unistd.h>

#include <cstdio>
#include <utility>

#include "support/text.h"

namespace wavekiln {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr const char* erase_line = "\r\033[K";
bool is_showing = false;

}  // namespace

Progress::Progress(std::string_view things, std::size_t total)
    : things_(things),
      total_(total),
      next_update_(isatty(STDERR_FILENO) != 0 ? Clock::now() + 300ms : Clock::time_point::max()) {}

Progress::~Progress() { clear(); }

void Progress::advance() {
  if (++done_ == total_ || Clock::now() < next_update_) return;
  next_update_ = Clock::now() + 100ms;
  std::fputs(cat(erase_line, done_, " of ", total_, ' ', things_).c_str(), stderr);
  is_showing = true;
}

void Progress::clear() {
  if (std::exchange(is_showing, false)) std::fputs(erase_line, stderr);
}

}  // namespace wavekiln
