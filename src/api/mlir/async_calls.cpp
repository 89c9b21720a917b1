// The functions that MLIR's async dialect is lowered to. Its own library for them needs the shared
// LLVM, which a machine with a card may lack.
#include <llvm/Support/ThreadPool.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

namespace {

using Resume = void (*)(void* coroutine);

// A token, a value or a group: it is ready when so many things have finished.
class Future {
 public:
  Future(std::int64_t references, std::int64_t pending, std::size_t value_bytes = 0)
      : references_(references), pending_(pending), value_(value_bytes) {}

  void add_references(std::int64_t count) {
    if (references_.fetch_add(count) + count == 0) delete this;
  }

  // Gives up the reference that was held for whatever has finished.
  void finish_one(bool has_failed) {
    std::unique_lock lock(mutex_);
    has_failed_ = has_failed_ || has_failed;
    const auto followers = --pending_ == 0 ? std::move(followers_) : Followers();
    ready_.notify_all();
    lock.unlock();
    for (const auto& follow : followers) follow();
    add_references(-1);
  }

  void wait() {
    std::unique_lock lock(mutex_);
    ready_.wait(lock, [&] { return pending_ == 0; });
  }

  void then(std::function<void()> follow) {
    std::unique_lock lock(mutex_);
    if (pending_ != 0) return followers_.push_back(std::move(follow));
    lock.unlock();
    follow();
  }

  // Gives the member's number.
  std::int64_t add_member(Future* member) {
    const std::int64_t number = members_++;
    add_references(1);
    member->then([this, member] { finish_one(member->has_failed()); });
    return number;
  }

  [[nodiscard]] bool has_failed() const { return has_failed_; }
  std::byte* value() { return value_.data(); }

 private:
  using Followers = std::vector<std::function<void()>>;

  std::atomic<std::int64_t> references_;
  std::atomic<std::int64_t> members_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::mutex mutex_;
  std::condition_variable ready_;
  std::int64_t pending_;
  Followers followers_;
  std::vector<std::byte> value_;
};

llvm::DefaultThreadPool& threads() {
  // Its destructor waits for the tasks.
  static llvm::DefaultThreadPool pool;
  return pool;
}

void resume_after(Future* future, void* coroutine, Resume resume) {
  future->then([=] { resume(coroutine); });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

// One reference is the caller's, and the other the task's.
Future* mlirAsyncRuntimeCreateToken() { return new Future(2, 1); }
Future* mlirAsyncRuntimeCreateValue(std::int64_t bytes) { return new Future(2, 1, bytes); }
Future* mlirAsyncRuntimeCreateGroup(std::int64_t size) { return new Future(1, size); }
void mlirAsyncRuntimeAddRef(Future* future, std::int64_t count) { future->add_references(count); }
void mlirAsyncRuntimeDropRef(Future* future, std::int64_t count) { future->add_references(-count); }

std::int64_t mlirAsyncRuntimeAddTokenToGroup(Future* token, Future* group) {
  return group->add_member(token);
}
std::byte* mlirAsyncRuntimeGetValueStorage(Future* value) { return value->value(); }

void mlirAsyncRuntimeEmplaceToken(Future* token) { token->finish_one(false); }
void mlirAsyncRuntimeEmplaceValue(Future* value) { value->finish_one(false); }
void mlirAsyncRuntimeSetTokenError(Future* token) { token->finish_one(true); }
void mlirAsyncRuntimeSetValueError(Future* value) { value->finish_one(true); }
bool mlirAsyncRuntimeIsTokenError(Future* token) { return token->has_failed(); }
bool mlirAsyncRuntimeIsValueError(Future* value) { return value->has_failed(); }
bool mlirAsyncRuntimeIsGroupError(Future* group) { return group->has_failed(); }

void mlirAsyncRuntimeAwaitToken(Future* token) { token->wait(); }
void mlirAsyncRuntimeAwaitValue(Future* value) { value->wait(); }
void mlirAsyncRuntimeAwaitAllInGroup(Future* group) { group->wait(); }

void mlirAsyncRuntimeExecute(void* coroutine, Resume resume) {
  threads().async([=] { resume(coroutine); });
}
void mlirAsyncRuntimeAwaitTokenAndExecute(Future* token, void* coroutine, Resume resume) {
  resume_after(token, coroutine, resume);
}
void mlirAsyncRuntimeAwaitValueAndExecute(Future* value, void* coroutine, Resume resume) {
  resume_after(value, coroutine, resume);
}
void mlirAsyncRuntimeAwaitAllInGroupAndExecute(Future* group, void* coroutine, Resume resume) {
  resume_after(group, coroutine, resume);
}

// The name is misspelt in MLIR.
std::int64_t mlirAsyncRuntimGetNumWorkerThreads() { return threads().getMaxConcurrency(); }

// A task still has a few instructions to run after its result is ready, so mlir-runner has to wait
// before it frees the code. It calls the second of these then, provided that the first exists.
void __mlir_execution_engine_init(void* /*symbols*/) {}
void __mlir_execution_engine_destroy() { threads().wait(); }
}
// NOLINTEND(readability-identifier-naming)
