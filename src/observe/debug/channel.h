// How `wavekiln debug` and a launch in the program talk: JSON objects, one to a line, over a socket
// in a folder that only the user can enter. The launch connects as it begins.
//
// The command sends {"command", "argument", "format"}. A command that moves carries "breakpoints"
// too, and is answered only when the launch has stopped or ended. An answer has "text" for a
// console or else "error", and may have more for an editor.
#pragma once

#include <llvm/Support/JSON.h>

#include "support/file.h"

namespace wavekiln::observe {

namespace json = llvm::json;

class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  static Result<Descriptor> listen(const std::string& folder);
  static Result<Channel> connect(const std::string& folder);

  [[nodiscard]] int descriptor() const { return socket_.get(); }
  // If the other side has gone, the next `receive` says so.
  void send(json::Object message) const;
  // Waits. Empty if the other side has gone.
  std::optional<json::Object> receive();
  // Whether `receive` has something to begin with.
  [[nodiscard]] bool is_ready() const;

 private:
  Descriptor socket_;
  std::string unread_;
};

// These give an empty or zero value for a key that is absent, or of another type.
std::string text_in(const json::Object& object, llvm::StringRef key);
std::int64_t number_in(const json::Object& object, llvm::StringRef key);
bool flag_in(const json::Object& object, llvm::StringRef key);
json::Object object_in(const json::Object& object, llvm::StringRef key);
std::vector<json::Object> objects_in(const json::Object& object, llvm::StringRef key);

std::string to_text(json::Object object);
std::optional<json::Object> parse_object(std::string_view text);

inline Diagnostic debug_error(std::string message, std::string fix) {
  return {Status::invalid_argument, "debug", std::move(message), std::move(fix)};
}

}  // namespace wavekiln::observe
