#include "observe/races/host_guard.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <csignal>

#include "emu/memory/address_space.h"

namespace wavekiln::observe::host_guard {
namespace {

constexpr int no_key = -1;
constexpr greg_t fault_of_write = 2;

int key = no_key;
const Handler* on_touch = nullptr;
struct sigaction programs_action;

void on_fault(int signal, siginfo_t* fault, void* context) {
  if (fault->si_code == SEGV_PKUERR && static_cast<int>(fault->si_pkey) == key) {
    const int saved_errno = errno;
    const auto& registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
    (*on_touch)(emu::address_of(fault->si_addr), (registers[REG_ERR] & fault_of_write) != 0,
                CallSite::of_fault(emu::pointer_to(registers[REG_RIP])));
    errno = saved_errno;
  } else if (programs_action.sa_handler == SIG_DFL || programs_action.sa_handler == SIG_IGN) {
    sigaction(signal, &programs_action, nullptr);
    raise(signal);
  } else if ((programs_action.sa_flags & SA_SIGINFO) != 0) {
    programs_action.sa_sigaction(signal, fault, context);
  } else {
    programs_action.sa_handler(signal);
  }
}

void give_key(u64 first, u64 size, int which) {
  if (key != no_key) pkey_mprotect(emu::pointer_to(first), size, PROT_READ | PROT_WRITE, which);
}

}  // namespace

void start(Handler handler) {
  // Never destroyed, since programs use device memory during exit. A forked child gives another.
  on_touch = new Handler(std::move(handler));
  if (key != no_key) return;
  key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
  if (key == no_key) return;
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, &programs_action);
}

void admit_this_thread() {
  if (key != no_key) pkey_set(key, 0);
}

void hide(u64 first, u64 size) { give_key(first, size, key); }
void reveal(u64 first, u64 size) { give_key(first, size, 0); }

}  // namespace wavekiln::observe::host_guard
