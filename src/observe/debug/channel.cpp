#include "observe/debug/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "support/text.h"
#include "support/try.h"

namespace wavekiln::observe {
namespace {

// `attach` is bind or connect.
Result<Descriptor> open_socket(const std::string& folder, auto attach) {
  // A socket's path has to be short, and the folder's need not be.
  const Descriptor place(open(folder.c_str(), O_PATH | O_CLOEXEC));
  sockaddr_un address{.sun_family = AF_UNIX};
  cat("/proc/self/fd/", place.get(), "/debugger")
      .copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (place && socket &&
      attach(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
    return socket;
  }
  return Diagnostic{Status::system_error, "system-error",
                    cat("cannot open the debugger's socket in ", quote(folder), ": ", errno_text()),
                    "set TMPDIR to a local folder, and keep `wavekiln debug` running"};
}

}  // namespace

Result<Descriptor> Channel::listen(const std::string& folder) {
  return open_socket(folder, [](int socket, const sockaddr* address, socklen_t size) {
    return bind(socket, address, size) == 0 ? ::listen(socket, SOMAXCONN) : -1;
  });
}

Result<Channel> Channel::connect(const std::string& folder) {
  return Channel(TRY(open_socket(folder, ::connect)));
}

void Channel::send(json::Object message) const {
  const std::string line = to_text(std::move(message)) + '\n';
  for (std::string_view left = line; !left.empty();) {
    const ssize_t sent = ::send(socket_.get(), left.data(), left.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    left.remove_prefix(std::max<ssize_t>(sent, 0));
  }
}

std::optional<json::Object> Channel::receive() {
  std::size_t end = unread_.find('\n');
  while (end == std::string::npos) {
    std::array<char, 1 << 14> block{};
    const ssize_t count = read(socket_.get(), block.data(), block.size());
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return std::nullopt;
    unread_.append(block.data(), count);
    end = unread_.find('\n', unread_.size() - count);
  }
  std::optional<json::Object> message = parse_object(std::string_view(unread_).substr(0, end));
  unread_.erase(0, end + 1);
  return message;
}

bool Channel::is_ready() const {
  pollfd wanted{socket_.get(), POLLIN, 0};
  return !unread_.empty() || poll(&wanted, 1, 0) > 0;
}

std::string text_in(const json::Object& object, llvm::StringRef key) {
  return object.getString(key).value_or("").str();
}

std::int64_t number_in(const json::Object& object, llvm::StringRef key) {
  return object.getInteger(key).value_or(0);
}

bool flag_in(const json::Object& object, llvm::StringRef key) {
  return object.getBoolean(key).value_or(false);
}

json::Object object_in(const json::Object& object, llvm::StringRef key) {
  const json::Object* found = object.getObject(key);
  return found != nullptr ? *found : json::Object();
}

std::vector<json::Object> objects_in(const json::Object& object, llvm::StringRef key) {
  std::vector<json::Object> all;
  const json::Array* items = object.getArray(key);
  for (std::size_t index = 0; items != nullptr && index < items->size(); ++index) {
    if (const json::Object* item = (*items)[index].getAsObject()) all.push_back(*item);
  }
  return all;
}

std::string to_text(json::Object object) {
  std::string text;
  llvm::raw_string_ostream(text) << json::Value(std::move(object));
  return text;
}

std::optional<json::Object> parse_object(std::string_view text) {
  std::optional<json::Value> value = llvm::expectedToOptional(json::parse(text));
  json::Object* object = value ? value->getAsObject() : nullptr;
  return object != nullptr ? std::optional(std::move(*object)) : std::nullopt;
}

}  // namespace wavekiln::observe
