#include "emu/jit/compiler.h"

#include <chrono>
#include <cstring>

#include "emu/interpreter/locate.h"
#include "support/cache.h"
#include "support/host.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::emu::jit {
namespace {

// Whatever gets hot after this much code has been made stays with the interpreter.
constexpr u64 most_image_bytes = 64 << 20;

// The segments of one loop get hot together, and starting a worker costs as much as several.
constexpr std::chrono::milliseconds worker_lingers(250);

std::string worker_path() { return installed_path("libexec/wavekiln-jit-worker"); }

bool is_hot_after_vote(const std::string& key) {
  const std::string tally = digest(key + " votes");
  const auto votes = parse_number<unsigned>(load_from_cache(tally).value_or("")).value_or(0) + 1;
  if (votes < votes_when_hot) save_in_cache(tally, std::to_string(votes));
  return votes >= votes_when_hot;
}

Diagnostic no_code(std::string reason) {
  return {Status::system_error, "no-compiler", std::move(reason), "unset WAVEKILN_EMU_JIT"};
}

}  // namespace

Result<Policy> wanted_policy() {
  const std::string wanted = environment("WAVEKILN_EMU_JIT");
  if (wanted.empty() || wanted == "hot") return Policy::when_hot;
  if (wanted == "off") return Policy::off;
  if (wanted == "always") return Policy::always;
  if (wanted == "repeated") return Policy::when_repeated;
  if (wanted == "narrow") return Policy::narrow;
  return Diagnostic{Status::invalid_argument, "bad-option",
                    cat("WAVEKILN_EMU_JIT is ", quote(wanted)),
                    "set it to off, hot, always, repeated or narrow"};
}

// Without AVX2, the code would have to call the math library for an FMA.
Compiler::Compiler(Policy policy, HostSimd simd)
    : policy_(simd == HostSimd::baseline ? Policy::off : policy), simd_(simd) {}

Compiler::~Compiler() {
  const std::scoped_lock lock(mutex_);
  is_closing_ = true;
  ordered_.notify_one();
}

void Compiler::submit(std::string request, Effort effort, Receiver receiver) {
  const std::scoped_lock lock(mutex_);
  orders_.insert(effort == Effort::look_up ? orders_.begin() : orders_.end(),
                 {std::move(request), effort, std::move(receiver)});
  ordered_.notify_one();
  if (!thread_.joinable()) thread_ = std::jthread([this] { serve(); });
}

void Compiler::serve() {
  do {
    while (const std::optional<Order> order = next_order()) order->receiver(code_for(*order));
    worker_.reset();
  } while (!retire());
}

// An idle thread lets go of itself, since the compiler may last until the program ends.
bool Compiler::retire() {
  const std::scoped_lock lock(mutex_);
  if (is_closing_) return true;
  if (!orders_.empty()) return false;
  thread_.detach();
  return true;
}

std::optional<Compiler::Order> Compiler::next_order() {
  std::unique_lock lock(mutex_);
  ordered_.wait_for(lock, worker_lingers, [&] { return is_closing_ || !orders_.empty(); });
  if (is_closing_ || orders_.empty()) return std::nullopt;
  Order order = std::move(orders_.front());
  orders_.pop_front();
  return order;
}

Result<Handler> Compiler::code_for(const Order& order) {
  const std::string key = digest(order.request + identity_of(worker_path()));
  if (const auto found = installed_.find(key); found != installed_.end()) return found->second;
  if (image_bytes_ >= most_image_bytes) return no_code("the JIT has no room for more code");

  std::optional<std::string> image = load_from_cache(key);
  if (!image) {
    if (order.effort == Effort::look_up ||
        (order.effort == Effort::vote && !is_hot_after_vote(key)))
      return Handler();
    image = TRY(generate(order.request));
    save_in_cache(key, *image);
  }
  return installed_[key] = TRY(install(*image));
}

Result<std::string> Compiler::generate(const std::string& request) {
  if (!worker_) worker_ = TRY(WorkerProcess::start(worker_path(), WorkerProcess::Kin::orphan));
  const std::optional<std::string> image = worker_->ask({request});
  if (image && !image->empty()) return *image;
  const std::string log = worker_->take_log();
  if (!image) worker_.reset();
  return no_code(cat("the JIT's worker ", image ? "gave no code: " : "died: ", trim(log)));
}

// If all images began at the start of a page, they would compete for the same few lines of the
// host's cache.
Result<Handler> Compiler::install(std::string_view image) {
  const u64 start = images_.size() * 23 * cache_line_bytes % page_bytes;
  Mapping pages = TRY(Mapping::create(start + image.size()));
  std::memcpy(pages.data() + start, image.data(), image.size());
  if (!pages.make_executable()) return no_code("the system forbids running generated code");
  image_bytes_ += align_up(start + image.size(), page_bytes);
  return reinterpret_cast<Handler>(images_.emplace_back(std::move(pages)).data() + start);
}

}  // namespace wavekiln::emu::jit
