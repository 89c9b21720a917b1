#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "support/bytes.h"
#include "wavekiln/result.h"

namespace wavekiln {

// The largest input that is read whole, and the most that a compressed one may expand to.
inline constexpr std::uint64_t max_input_bytes = std::uint64_t{4} << 30;

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }
  // A path that opens the same file again.
  [[nodiscard]] std::string path() const;
  // On failure, errno says why.
  [[nodiscard]] bool write_all(ByteView bytes) const;

 private:
  int number_;
};

// Positioned at its start.
Result<Descriptor> file_in_memory(std::string_view contents);

bool file_exists(const std::string& path);
Result<std::string> read_file(const std::string& path);
// A pipe can be read only once. After this, reading one again gives what it gave the first time,
// which suits a command, and not a library in a long-lived process.
void remember_pipes();

// Whether the path is a device, a pipe, or a name such as /dev/stdout for one of this process's
// descriptors. What is written there joins a stream, even if that goes to a file.
bool is_stream(const std::string& path);
Descriptor open_for_appending(const std::string& path);

// Readers see the old contents or the new, never a part. Streams are written in place.
class OutputFile {
 public:
  // Without a mode, a file that is replaced keeps its own.
  static Result<OutputFile> create(const std::string& path, std::optional<unsigned> mode = {});

  OutputFile(OutputFile&& other) noexcept;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  Result<> write(ByteView bytes);
  // Until this, the path holds what it held before.
  Result<> finish();

 private:
  explicit OutputFile(std::string path) : path_(std::move(path)) {}

  std::string path_;
  std::string destination_;  // Empty if it is written in place.
  std::string temporary_;    // Empty while the file has no name.
  Descriptor file_;
};

Result<> write_file(const std::string& path, ByteView contents);

// Fails if writing the output would destroy the input.
Result<> refuse_to_overwrite(const std::string& input, const std::string& output);
// The same for each pair, and also if one output would replace another. Empty names are left out.
Result<> refuse_to_overwrite(std::span<const std::string> inputs,
                             std::span<const std::string> outputs);

// The text for the current errno.
std::string errno_text();

}  // namespace wavekiln
