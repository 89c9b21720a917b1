#include <bit>

#include "api/hsa/runtime.h"

namespace wavekiln::hsa {
namespace {

u64 read_index(const QueueHeader* queue) { return queue->read_index; }
u64 write_index(const QueueHeader* queue) { return queue->write_index; }
void set_write_index(QueueHeader* queue, u64 value) { queue->write_index = value; }
u64 advance(QueueHeader* queue, u64 count) { return queue->write_index.fetch_add(count); }

u64 swap_if(QueueHeader* queue, u64 expected, u64 value) {
  queue->write_index.compare_exchange_strong(expected, value);
  return expected;
}

template <class Body>
Code queue_call(const QueueHeader* header, Body body, const char* function = __builtin_FUNCTION()) {
  return api_call(
      [&](Runtime& runtime) -> Reply { return body(*TRY(runtime.queues.find(header))); }, function);
}

}  // namespace

// clang-format off
HSA_ACQUIRING(hsa_queue_load_read_index, read_index, (const QueueHeader* queue), (queue))
HSA_ACQUIRING(hsa_queue_load_write_index, write_index, (const QueueHeader* queue), (queue))
HSA_RELEASING(hsa_queue_store_write_index, set_write_index, (QueueHeader* queue, u64 value), (queue, value))
HSA_UPDATING(hsa_queue_add_write_index, advance, (QueueHeader* queue, u64 count), (queue, count))
HSA_UPDATING(hsa_queue_cas_write_index, swap_if, (QueueHeader* queue, u64 expected, u64 value), (queue, expected, value))
// clang-format on

// Scratch and LDS are sized by each packet, so the hints at them are not needed.
HSA_API Code hsa_queue_create(Agent* handle, u32 size, u32 type,
                              decltype(Queue::ErrorCallback::function) on_error, void* data,
                              u32 /*scratch_bytes*/, u32 /*lds_bytes*/, QueueHeader** header) {
  return agent_call(handle, [&](Runtime& runtime, Agent& agent) -> Reply {
    if (header == nullptr || !std::has_single_bit(size) || size > Queue::most_packets ||
        type > Queue::cooperative_type)
      return Code::invalid_argument;
    if (!agent.gpu) return Code::invalid_queue_creation;
    const auto queue = TRY(Queue::create(runtime, agent, std::max(size, Queue::least_packets), type,
                                         {on_error, data}));
    runtime.queues.add(&queue->header(), queue);
    return give<QueueHeader*>(header, &queue->header());
  });
}

HSA_API Code hsa_queue_destroy(const QueueHeader* header) {
  return api_call([&](Runtime& runtime) { return runtime.queues.remove(header); });
}

HSA_API Code hsa_queue_inactivate(const QueueHeader* header) {
  return queue_call(header, [](Queue& queue) {
    queue.inactivate();
    return Code::success;
  });
}

// Every queue has a host thread, so priorities change nothing.
HSA_API Code hsa_amd_queue_set_priority(const QueueHeader* header, u32 priority) {
  return queue_call(header,
                    [&](Queue&) { return priority <= 2 ? Code::success : Code::invalid_argument; });
}

HSA_API Code hsa_amd_profiling_set_profiler_enabled(const QueueHeader* header, int /*is_on*/) {
  return queue_call(header, [](Queue&) { return Code::success; });
}

HSA_API Code hsa_amd_queue_cu_set_mask(const QueueHeader* header, u32 bits, const u32* mask) {
  return queue_call(header, [&](Queue& queue) {
    if (bits % 32 != 0 || (bits != 0 && mask == nullptr)) return Code::invalid_argument;
    queue.unit_mask.assign(mask, mask + bits / 32);
    return Code::success;
  });
}

HSA_API Code hsa_amd_queue_cu_get_mask(const QueueHeader* header, u32 bits, u32* mask) {
  return queue_call(header, [&](const Queue& queue) {
    if (bits % 32 != 0 || bits == 0 || mask == nullptr) return Code::invalid_argument;
    std::vector<u32> words = queue.unit_mask;
    words.resize(bits / 32, words.empty() ? UINT32_MAX : 0);
    for (u32 unit = queue.agent().gpu->model.card.compute_units; unit < bits; ++unit)
      words[unit / 32] &= ~(1U << unit % 32);
    std::ranges::copy(words, mask);
    return Code::success;
  });
}

HSA_API Code hsa_amd_queue_get_info(const QueueHeader* header, u32 attribute, void* out) {
  return queue_call(header, [&](const Queue& queue) -> Reply {
    if (attribute == 0) return give<Agent*>(out, &queue.agent());
    return attribute == 1 ? Reply(give<u64>(out, header->id))
                          : unknown_attribute("queue", attribute);
  });
}

}  // namespace wavekiln::hsa
