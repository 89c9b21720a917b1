#include "support/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <map>
#include <mutex>
#include <system_error>

#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

namespace fs = std::filesystem;

std::atomic<bool> remembers_pipes = false;

Diagnostic cannot_read(const std::string& path, std::string_view reason, std::string fix) {
  return {Status::unreadable_input, "unreadable-input",
          cat("cannot read ", quote(path), ": ", reason), std::move(fix)};
}

Diagnostic cannot_write(const std::string& path) {
  return {Status::system_error, "cannot-write",
          cat("cannot write ", quote(path), ": ", errno_text()),
          "check that its folder exists, is writable and has room"};
}

// Tries fresh names beside the destination. Empty if `make` fails for another reason than a clash.
std::string name_beside(const std::filesystem::path& destination, auto make) {
  static std::atomic<unsigned> serial;
  while (true) {
    std::string name =
        destination.parent_path() / cat(".wavekiln-", getpid(), '-', serial++, ".tmp");
    if (make(name.c_str())) return name;
    if (errno != EEXIST) return "";
  }
}

// Where the file system allows, the file has no name yet, so a kill leaves nothing behind.
Descriptor create_beside(const std::filesystem::path& destination, std::string& name) {
  const std::filesystem::path folder = destination.parent_path() / ".";
  Descriptor file(open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666));
  if (file && file_exists(file.path())) return file;
  name = name_beside(destination, [&](const char* fresh) {
    file = Descriptor(open(fresh, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    return static_cast<bool>(file);
  });
  return file;
}

bool is_own_descriptor(const fs::path& path) {
  std::error_code ignored;
  return fs::equivalent(path.parent_path(), "/proc/self/fd", ignored);
}

// Follows symbolic links, also to a file that does not exist yet, but not through a descriptor.
fs::path destination_of(fs::path path) {
  constexpr int most_links = 40;
  std::error_code ignored;
  for (int links = 0; links < most_links && !is_own_descriptor(path); ++links) {
    if (!fs::is_symlink(path, ignored)) break;
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return path;
}

bool is_same_destination(const std::string& first, const std::string& second) {
  std::error_code ignored;
  const auto whole = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(destination_of(path), ignored), ignored);
  };
  return !(is_stream(first) && is_stream(second)) && whole(first) == whole(second);
}

Result<std::string> read_to_end(const std::string& path) {
  const auto failed = [&] {
    return cannot_read(path, errno_text(), "check the path and its permissions");
  };
  const auto too_large = [&] {
    return cannot_read(path, "it is larger than the limit of 4 GiB", "split the input");
  };
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) return failed();
  if (std::cmp_greater(status.st_size, max_input_bytes)) return too_large();

  // Pipes report no size, so read to the end rather than to st_size.
  std::string contents(status.st_size + 4096, '\0');
  for (std::size_t size = 0; size <= max_input_bytes;) {
    if (size == contents.size()) contents.resize(std::min(2 * size, max_input_bytes + 1));
    const ssize_t got = read(file.get(), contents.data() + size, contents.size() - size);
    if (got < 0 && errno != EINTR) return failed();
    if (got > 0) size += got;
    if (got == 0) {
      contents.resize(size);
      return contents;
    }
  }
  return too_large();
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::string Descriptor::path() const { return cat("/proc/self/fd/", number_); }

bool Descriptor::write_all(ByteView bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = write(number_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes = bytes.subspan(written);
  }
  return true;
}

std::string errno_text() { return std::generic_category().message(errno); }

Result<Descriptor> file_in_memory(std::string_view contents) {
  Descriptor file(memfd_create("wavekiln", MFD_CLOEXEC));
  if (file && file.write_all(as_bytes(contents)) && lseek(file.get(), 0, SEEK_SET) == 0)
    return file;
  return Diagnostic{Status::system_error, "cannot-write",
                    cat("cannot hold a file in memory: ", errno_text()),
                    "raise the limit on open files or memory"};
}

bool file_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

void remember_pipes() { remembers_pipes = true; }

Result<std::string> read_file(const std::string& path) {
  struct stat status{};
  if (!remembers_pipes || stat(path.c_str(), &status) != 0 || !S_ISFIFO(status.st_mode))
    return read_to_end(path);
  static std::mutex mutex;
  static std::map<std::pair<dev_t, ino_t>, std::string> pipes;
  const std::scoped_lock lock(mutex);
  const std::pair pipe(status.st_dev, status.st_ino);
  if (!pipes.contains(pipe)) pipes.emplace(pipe, TRY(read_to_end(path)));
  return pipes[pipe];
}

bool is_stream(const std::string& path) {
  std::error_code ignored;
  return is_own_descriptor(destination_of(path)) || fs::is_other(path, ignored);
}

Descriptor open_for_appending(const std::string& path) {
  const fs::path destination = destination_of(path);
  if (!is_own_descriptor(destination))
    return Descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  // Opening it again would give a second position in the file.
  std::fflush(stdout);
  const int number = parse_number<int>(destination.filename().string()).value_or(-1);
  return Descriptor(fcntl(number, F_DUPFD_CLOEXEC, 0));
}

Result<OutputFile> OutputFile::create(const std::string& path, std::optional<unsigned> mode) {
  OutputFile output(path);
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (is_stream(path) || (exists && S_ISDIR(status.st_mode))) {
    output.file_ = open_for_appending(path);
    if (!output.file_) return cannot_write(path);
    return output;
  }

  output.destination_ = destination_of(path);
  if (path.empty()) return cannot_write(path);

  output.file_ = create_beside(output.destination_, output.temporary_);
  if (!output.file_) return cannot_write(path);
  if (mode || exists) fchmod(output.file_.get(), mode.value_or(status.st_mode) & 0777);
  return output;
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : path_(std::move(other.path_)),
      destination_(std::move(other.destination_)),
      temporary_(std::exchange(other.temporary_, {})),
      file_(std::move(other.file_)) {}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

Result<> OutputFile::write(ByteView bytes) {
  return file_.write_all(bytes) ? Result<>() : cannot_write(path_);
}

Result<> OutputFile::finish() {
  if (destination_.empty()) return {};
  if (temporary_.empty()) {
    temporary_ = name_beside(destination_, [&](const char* fresh) {
      return linkat(AT_FDCWD, file_.path().c_str(), AT_FDCWD, fresh, AT_SYMLINK_FOLLOW) == 0;
    });
  }
  if (temporary_.empty() || rename(temporary_.c_str(), destination_.c_str()) != 0)
    return cannot_write(path_);
  temporary_.clear();
  destination_.clear();
  // A program cannot be run while it is open for writing.
  file_ = Descriptor();
  return {};
}

Result<> write_file(const std::string& path, ByteView contents) {
  OutputFile output = TRY(OutputFile::create(path));
  TRY(output.write(contents));
  return output.finish();
}

Result<> refuse_to_overwrite(const std::string& input, const std::string& output) {
  std::error_code ignored;
  if (!std::filesystem::equivalent(input, output, ignored) ||
      std::filesystem::is_other(output, ignored))
    return {};
  return Diagnostic{Status::invalid_argument, "usage",
                    cat(quote(input), " is an input, and would be overwritten"),
                    "write to another file"};
}

Result<> refuse_to_overwrite(std::span<const std::string> inputs,
                             std::span<const std::string> outputs) {
  for (const std::string& output : outputs) {
    if (output.empty()) continue;
    for (const std::string& input : inputs) TRY(refuse_to_overwrite(input, output));
    for (const std::string& earlier : outputs.first(&output - outputs.data())) {
      if (earlier.empty() || !is_same_destination(earlier, output)) continue;
      return Diagnostic{Status::invalid_argument, "usage",
                        cat("two outputs would go to ", quote(output)), "give each its own file"};
    }
  }
  return {};
}

}  // namespace wavekiln
