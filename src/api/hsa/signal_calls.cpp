#include "api/hsa/runtime.h"

namespace wavekiln::hsa {
namespace {

// These calls cannot fail, and a signal exists only once the runtime does.
Signals& signals() { return Runtime::started()->signals; }

i64 announced(const Signal* signal, i64 result) {
  signals().announce(signal);
  return result;
}

i64 load(const Signal* signal) { return signal->value; }
void silent_store(Signal* signal, i64 value) { signal->value = value; }

void store(Signal* signal, i64 value) {
  signal->value = value;
  if (signal->kind != Signal::doorbell) return signals().announce(signal);
  if (const auto queue = Runtime::started()->queues.find(signal->queue))
    queue.value()->take_packets();
}

i64 exchange(Signal* signal, i64 value) { return announced(signal, signal->value.exchange(value)); }
void add(Signal* signal, i64 value) { announced(signal, signal->value += value); }
void subtract(Signal* signal, i64 value) { announced(signal, signal->value -= value); }
void and_bits(Signal* signal, i64 value) { announced(signal, signal->value &= value); }
void or_bits(Signal* signal, i64 value) { announced(signal, signal->value |= value); }
void xor_bits(Signal* signal, i64 value) { announced(signal, signal->value ^= value); }

i64 compare_and_swap(Signal* signal, i64 expected, i64 value) {
  signal->value.compare_exchange_strong(expected, value);
  return announced(signal, expected);
}

i64 wait(const Signal* signal, Condition::Test test, i64 operand, u64 nanoseconds) {
  const auto met =
      signals().wait_for_any(std::array{Condition{signal, test, operand}}, nanoseconds);
  return met ? met->value : signal->value.load();
}

struct Times {
  u64 start, end;
};

}  // namespace

// clang-format off
HSA_ACQUIRING(hsa_signal_load, load, (const Signal* signal), (signal))
HSA_ACQUIRING(hsa_signal_wait, wait, (const Signal* signal, Condition::Test test, i64 operand, u64 time), (signal, test, operand, time))
HSA_RELEASING(hsa_signal_store, store, (Signal* signal, i64 value), (signal, value))
HSA_ORDERED(hsa_signal_silent_store_relaxed, silent_store, (Signal* signal, i64 value), (signal, value))
HSA_ORDERED(hsa_signal_silent_store_screlease, silent_store, (Signal* signal, i64 value), (signal, value))
HSA_UPDATING(hsa_signal_exchange, exchange, (Signal* signal, i64 value), (signal, value))
HSA_UPDATING(hsa_signal_add, add, (Signal* signal, i64 value), (signal, value))
HSA_UPDATING(hsa_signal_subtract, subtract, (Signal* signal, i64 value), (signal, value))
HSA_UPDATING(hsa_signal_and, and_bits, (Signal* signal, i64 value), (signal, value))
HSA_UPDATING(hsa_signal_or, or_bits, (Signal* signal, i64 value), (signal, value))
HSA_UPDATING(hsa_signal_xor, xor_bits, (Signal* signal, i64 value), (signal, value))
HSA_UPDATING(hsa_signal_cas, compare_and_swap, (Signal* signal, i64 expected, i64 value), (signal, expected, value))
// clang-format on

// Any agent may wait for any signal, so the list of those that will is not needed.
HSA_API Code hsa_amd_signal_create(i64 value, u32 /*count*/, const Agent* const* /*consumers*/,
                                   u64 attributes, Signal** signal) {
  return api_call([&](Runtime& runtime) -> Reply {
    constexpr u64 between_processes = 2;
    if ((attributes & between_processes) != 0) return not_implemented("signals between processes");
    if (signal == nullptr) return Code::invalid_argument;
    return give<Signal*>(signal, TRY(runtime.signals.create(value)));
  });
}

HSA_API Code hsa_signal_create(i64 value, u32 count, const Agent* const* consumers,
                               Signal** signal) {
  return hsa_amd_signal_create(value, count, consumers, 0, signal);
}

HSA_API Code hsa_signal_destroy(Signal* signal) {
  return api_call([&](Runtime& runtime) {
    if (signal == nullptr) return Code::invalid_argument;
    return runtime.signals.destroy(signal) ? Code::success : Code::invalid_signal;
  });
}

HSA_API Code hsa_amd_signal_value_pointer(Signal* signal, void** address) {
  return signal != nullptr ? give<void*>(address, &signal->value) : Code::invalid_signal;
}

HSA_API Code hsa_amd_signal_async_handler(const Signal* signal, Condition::Test test, i64 operand,
                                          bool (*handler)(i64, void*), void* data) {
  return api_call([&](Runtime& runtime) {
    if (signal == nullptr) return Code::invalid_signal;
    if (handler == nullptr) return Code::invalid_argument;
    runtime.signals.call_when({signal, test, operand},
                              [=](i64 value) { return handler(value, data); });
    return Code::success;
  });
}

HSA_API Code hsa_amd_async_function(void (*function)(void*), void* data) {
  return api_call([&](Runtime& runtime) {
    static const Signal at_zero;
    if (function == nullptr) return Code::invalid_argument;
    runtime.signals.call_when({&at_zero}, [=](i64 /*value*/) {
      function(data);
      return false;
    });
    return Code::success;
  });
}

HSA_API u32 hsa_amd_signal_wait_any(u32 count, const Signal* const* awaited,
                                    const Condition::Test* tests, const i64* operands,
                                    u64 nanoseconds, int /*how*/, i64* value) {
  std::vector<Condition> conditions(count);
  for (u32 index = 0; index < count; ++index)
    conditions[index] = {awaited[index], tests[index], operands[index]};
  const auto met = signals().wait_for_any(conditions, nanoseconds);
  if (!met) return UINT32_MAX;
  if (value != nullptr) *value = met->value;
  return met->index;
}

HSA_API Code hsa_amd_profiling_get_async_copy_time(const Signal* signal, Times* times) {
  return signal != nullptr ? give<Times>(times, {signal->start_time, signal->end_time})
                           : Code::invalid_signal;
}

HSA_API Code hsa_amd_profiling_get_dispatch_time(const Agent* /*agent*/, const Signal* signal,
                                                 Times* times) {
  return hsa_amd_profiling_get_async_copy_time(signal, times);
}

// Times are always kept, and all agents have one clock.
HSA_API Code hsa_amd_profiling_async_copy_enable(bool /*is_on*/) { return Code::success; }

HSA_API Code hsa_amd_profiling_convert_tick_to_system_domain(const Agent* /*agent*/, u64 tick,
                                                             u64* converted) {
  return give<u64>(converted, tick);
}

}  // namespace wavekiln::hsa
