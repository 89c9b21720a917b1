// A lookup that fails may be a mistake, or one step of a search: Tensile asks each of its modules
// for a kernel in turn, and tries several names for a file. So the first few misses are explained
// at once. The rest cost nothing, and are explained only if the search fails: when the program asks
// for the error's text, or ends without having found what it looked for.
#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <string>

#include "api/hip/api_call.h"

namespace wavekiln::hip {

struct Miss {
  const char* function;
  Error code;
  std::string sought;
  std::function<Diagnostic()> explain;
};

class Misses {
 public:
  // Gives the reply to the call that missed.
  Reply note(Miss miss);
  void note_found(std::string_view sought);

  // Prints the reason for the latest open miss with this code, unless it has been given.
  void explain(Error code);
  // The same for all that are still open.
  void explain_all();

 private:
  struct Open {
    Miss miss;
    bool is_explained;
  };

  static void print(Open& open);

  std::mutex mutex_;
  std::deque<Open> open_;  // The latest few, one for each thing that was sought.
  unsigned explained_at_once_ = 0;
  bool has_found_after_miss_ = false;
};

// It is never destroyed, since programs call HIP during exit.
Misses& misses();

}  // namespace wavekiln::hip
