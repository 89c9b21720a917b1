// A program written to HSA's manual, with the vendor's headers. Device 0 is a gfx906 and device 1
// an MI300X.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <hsa/hsa_ext_image.h>
#include <unistd.h>

#include <array>
#include <future>
#include <vector>

#define OK(call) ASSERT_EQ(call, HSA_STATUS_SUCCESS)

namespace {

template <class T>
hsa_status_t collect(T item, void* items) {
  static_cast<std::vector<T>*>(items)->push_back(item);
  return HSA_STATUS_SUCCESS;
}

template <class T>
T attribute_of(hsa_agent_t agent, int attribute) {
  T value{};
  EXPECT_EQ(hsa_agent_get_info(agent, static_cast<hsa_agent_info_t>(attribute), &value),
            HSA_STATUS_SUCCESS);
  return value;
}

void allocate(hsa_agent_t agent, void** address) {
  std::vector<hsa_amd_memory_pool_t> pools;
  OK(hsa_amd_agent_iterate_memory_pools(agent, collect<hsa_amd_memory_pool_t>, &pools));
  OK(hsa_amd_memory_pool_allocate(pools.front(), 4096, 0, address));
}

hsa_signal_t new_signal(hsa_signal_value_t value) {
  hsa_signal_t signal{};
  EXPECT_EQ(hsa_signal_create(value, 0, nullptr, &signal), HSA_STATUS_SUCCESS);
  return signal;
}

void wait_for_zero(hsa_signal_t signal) {
  hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED);
}

struct Hsa : testing::Test {
  // Those of `scale`: values[i] = values[i] * factor + i
  struct Shared {
    int* values;
    int factor;
    alignas(512) std::array<int, 64> words;
  };

  void SetUp() override {
    OK(hsa_init());
    OK(hsa_iterate_agents(collect<hsa_agent_t>, &agents));
    ASSERT_EQ(agents.size(), 3U);
    gpu = agents[1];
    allocate(agents[0], reinterpret_cast<void**>(&shared));
    OK(hsa_amd_agents_allow_access(1, &gpu, nullptr, shared));
    *shared = {shared->words.data(), 3, {}};
    shared->words.fill(1);
    const auto on_error = [](hsa_status_t status, hsa_queue_t*, void* promise) {
      static_cast<std::promise<hsa_status_t>*>(promise)->set_value(status);
    };
    OK(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_MULTI, on_error, &error, 0, 0, &queue));
    OK(load_for(gpu));
    OK(hsa_executable_freeze(executable, nullptr));
  }

  void TearDown() override {
    OK(hsa_queue_destroy(queue));
    OK(hsa_executable_destroy(executable));
    OK(hsa_amd_memory_pool_free(shared));
    OK(hsa_shut_down());
  }

  hsa_status_t load_for(hsa_agent_t agent) {
    const int file = open("kernels.hsaco", O_RDONLY);
    hsa_code_object_reader_t reader{};
    hsa_code_object_reader_create_from_file(file, &reader);
    close(file);
    hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, nullptr,
                              &executable);
    return hsa_executable_load_agent_code_object(executable, agent, reader, nullptr, nullptr);
  }

  uint64_t address_of(const char* name, hsa_executable_symbol_info_t which) const {
    hsa_executable_symbol_t symbol{};
    uint64_t address = 0;
    EXPECT_EQ(hsa_executable_get_symbol_by_name(executable, name, &gpu, &symbol),
              HSA_STATUS_SUCCESS);
    hsa_executable_symbol_get_info(symbol, which, &address);
    return address;
  }

  template <class Packet>
  void submit(Packet packet, hsa_packet_type_t type) {
    const uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
    while (index - hsa_queue_load_read_index_scacquire(queue) >= queue->size)
      std::this_thread::yield();
    Packet& slot = static_cast<Packet*>(queue->base_address)[index % queue->size];
    packet.header = HSA_PACKET_TYPE_INVALID;
    slot = packet;
    __atomic_store_n(&slot.header, type | 1 << HSA_PACKET_HEADER_BARRIER, __ATOMIC_RELEASE);
    hsa_signal_store_screlease(queue->doorbell_signal, index);
  }

  void dispatch(const char* kernel, hsa_signal_t done) {
    hsa_kernel_dispatch_packet_t packet{};
    packet.setup = 1;
    packet.workgroup_size_x = packet.grid_size_x = 64;
    packet.workgroup_size_y = packet.workgroup_size_z = packet.grid_size_y = packet.grid_size_z = 1;
    packet.kernel_object = address_of(kernel, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT);
    packet.kernarg_address = shared;
    packet.completion_signal = done;
    submit(packet, HSA_PACKET_TYPE_KERNEL_DISPATCH);
  }

  std::vector<hsa_agent_t> agents;
  hsa_agent_t gpu{};
  hsa_queue_t* queue = nullptr;
  hsa_executable_t executable{};
  Shared* shared = nullptr;
  std::promise<hsa_status_t> error;
};

// The figures are those of AMD's data sheet.
TEST_F(Hsa, DescribesANamedCard) {
  using Name = std::array<char, 64>;
  EXPECT_EQ(attribute_of<hsa_device_type_t>(agents[0], HSA_AGENT_INFO_DEVICE), HSA_DEVICE_TYPE_CPU);
  EXPECT_STREQ(attribute_of<Name>(agents[2], HSA_AGENT_INFO_NAME).data(), "gfx942");
  EXPECT_EQ(attribute_of<uint32_t>(agents[2], HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT), 304U);
  EXPECT_EQ(attribute_of<uint32_t>(agents[2], HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY), 2100U);
}

// AMD's HIP has no alignment for hipMallocPitch unless the extension is listed.
TEST_F(Hsa, ListsImagesEvenWithNoTextureUnit) {
  using Bits = std::array<uint8_t, 128>;
  EXPECT_TRUE(attribute_of<Bits>(agents[2], HSA_AGENT_INFO_EXTENSIONS)[0] &
              1 << HSA_EXTENSION_IMAGES);
  EXPECT_EQ(attribute_of<uint32_t>(agents[2], HSA_EXT_AGENT_INFO_MAX_IMAGE_RORW_HANDLES), 0U);
  EXPECT_EQ(attribute_of<uint32_t>(gpu, HSA_EXT_AGENT_INFO_IMAGE_1D_MAX_ELEMENTS), 16384U);
}

struct Images : Hsa {
  void create(hsa_ext_image_channel_order_t order, hsa_ext_image_t& image) {
    plane.format.channel_order = order;
    hsa_ext_image_data_info_t needs{};
    OK(hsa_ext_image_data_get_info(gpu, &plane, HSA_ACCESS_PERMISSION_RO, &needs));
    ASSERT_LE(needs.size, 4096U);
    allocate(gpu, &data);
    OK(hsa_ext_image_create(gpu, &plane, data, HSA_ACCESS_PERMISSION_RO, &image));
  }

  hsa_ext_image_descriptor_t plane{
      HSA_EXT_IMAGE_GEOMETRY_2D, 3, 2, 0, 0, {HSA_EXT_IMAGE_CHANNEL_TYPE_UNORM_INT8, 0}};
  hsa_ext_image_region_t whole{{0, 0, 0}, {3, 2, 1}};
  std::array<uint32_t, 6> texels{1, 2, 3, 4, 5, 6};
  void* data = nullptr;
};

TEST_F(Images, AreImportedClearedAndExported) {
  hsa_ext_image_t image{};
  create(HSA_EXT_IMAGE_CHANNEL_ORDER_BGRA, image);
  OK(hsa_ext_image_import(gpu, texels.data(), 0, 0, image, &whole));
  const std::array colour{1.0F, 0.2F, 0.0F, 0.4F};
  const hsa_ext_image_region_t corner{{1, 1, 0}, {2, 1, 1}};
  OK(hsa_ext_image_clear(gpu, image, colour.data(), &corner));
  texels = {};
  OK(hsa_ext_image_export(gpu, image, texels.data(), 0, 0, &whole));
  EXPECT_EQ(texels, (std::array<uint32_t, 6>{1, 2, 3, 4, 0x66ff3300, 0x66ff3300}));
  whole.offset.y = 1;
  EXPECT_EQ(hsa_ext_image_export(gpu, image, texels.data(), 0, 0, &whole),
            HSA_STATUS_ERROR_INVALID_ARGUMENT);
  OK(hsa_ext_image_destroy(gpu, image));
}

// sRGB's 188 is half of full brightness.
TEST_F(Images, AreCopiedFromSrgb) {
  hsa_ext_images_1_pfn_t functions{};
  OK(hsa_system_get_major_extension_table(HSA_EXTENSION_IMAGES, 1, sizeof functions, &functions));
  hsa_ext_image_t from{};
  hsa_ext_image_t to{};
  create(HSA_EXT_IMAGE_CHANNEL_ORDER_SRGBA, from);
  create(HSA_EXT_IMAGE_CHANNEL_ORDER_RGBA, to);
  texels.fill(0xbcff00bc);
  OK(hsa_ext_image_import(gpu, texels.data(), 0, 0, from, &whole));
  OK(functions.hsa_ext_image_copy(gpu, from, &whole.offset, to, &whole.offset, &whole.range));
  OK(hsa_ext_image_export(gpu, to, texels.data(), 0, 0, &whole));
  EXPECT_EQ(texels[5], 0xbcff0080);
}

TEST_F(Images, RefuseWhatTheHardwareLacks) {
  const auto status_for = [&](hsa_agent_t agent, size_t pitch) -> int {
    hsa_ext_image_data_info_t needs{};
    return hsa_ext_image_data_get_info_with_layout(agent, &plane, HSA_ACCESS_PERMISSION_RO,
                                                   HSA_EXT_IMAGE_DATA_LAYOUT_LINEAR, pitch, 0,
                                                   &needs);
  };
  EXPECT_EQ(status_for(gpu, 512), HSA_STATUS_SUCCESS);
  EXPECT_EQ(status_for(gpu, 100), HSA_EXT_STATUS_ERROR_IMAGE_PITCH_UNSUPPORTED);
  EXPECT_EQ(status_for(agents[2], 0), HSA_EXT_STATUS_ERROR_IMAGE_FORMAT_UNSUPPORTED);
  plane.width = 16385;
  EXPECT_EQ(status_for(gpu, 0), HSA_EXT_STATUS_ERROR_IMAGE_SIZE_UNSUPPORTED);
}

TEST_F(Hsa, RunsMorePacketsThanTheRingHolds) {
  shared->factor = 1;
  const hsa_signal_t done = new_signal(200);
  for (int count = 0; count < 200; ++count) dispatch("scale.kd", done);
  wait_for_zero(done);
  EXPECT_EQ(shared->words[5], 1 + 200 * 5);
}

TEST_F(Hsa, BarriersHoldTheQueue) {
  const std::array gates{new_signal(1), new_signal(1)};
  const hsa_signal_t passed = new_signal(1);
  const hsa_signal_t done = new_signal(1);
  submit(hsa_barrier_or_packet_t{.dep_signal = {gates[0], gates[1]}, .completion_signal = passed},
         HSA_PACKET_TYPE_BARRIER_OR);
  submit(hsa_barrier_and_packet_t{.dep_signal = {gates[0], gates[1]}}, HSA_PACKET_TYPE_BARRIER_AND);
  dispatch("scale.kd", done);
  hsa_signal_store_screlease(gates[1], 0);
  wait_for_zero(passed);
  shared->factor = 7;
  hsa_signal_subtract_screlease(gates[0], 1);
  wait_for_zero(done);
  EXPECT_EQ(shared->words[2], 7 + 2);
}

TEST_F(Hsa, CopiesWaitForTheirSignals) {
  void* device = nullptr;
  allocate(gpu, &device);
  const hsa_signal_t there = new_signal(1);
  const hsa_signal_t back = new_signal(1);
  const auto* counter = reinterpret_cast<const void*>(  // NOLINT(performance-no-int-to-ptr)
      address_of("counter", HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS));
  OK(hsa_amd_memory_async_copy(shared->values, agents[0], device, gpu, 4, 1, &there, back));
  OK(hsa_memory_copy(device, counter, 4));
  hsa_signal_store_screlease(there, 0);
  wait_for_zero(back);
  EXPECT_EQ(shared->words[0], 41);
  EXPECT_EQ(hsa_memory_copy(device, shared, 4097), HSA_STATUS_ERROR_INVALID_ARGUMENT);
  OK(hsa_amd_memory_pool_free(device));
}

TEST_F(Hsa, CallsAHandlerWhenASignalChanges) {
  std::promise<hsa_signal_value_t> seen;
  const hsa_signal_t signal = new_signal(9);
  const auto handler = [](hsa_signal_value_t value, void* promise) {
    static_cast<decltype(seen)*>(promise)->set_value(value);
    return false;
  };
  OK(hsa_amd_signal_async_handler(signal, HSA_SIGNAL_CONDITION_LT, 5, handler, &seen));
  EXPECT_EQ(hsa_signal_exchange_scacq_screl(signal, 4), 9);
  EXPECT_EQ(seen.get_future().get(), 4);
}

TEST_F(Hsa, TellsTheQueuesOwnerOfATrap) {
  dispatch("trap.kd", {});
  EXPECT_EQ(error.get_future().get(), HSA_STATUS_ERROR_EXCEPTION);
}

TEST_F(Hsa, ExplainsWhatItRefuses) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(load_for(agents[2]), HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS);
  EXPECT_EQ(hsa_amd_interop_unmap_buffer(nullptr), HSA_STATUS_ERROR);
  const std::string said = testing::internal::GetCapturedStderr();
  EXPECT_NE(said.find("error[target-mismatch]"), std::string::npos);
  EXPECT_NE(said.find("does not implement hsa_amd_interop_unmap_buffer"), std::string::npos);
}

}  // namespace
