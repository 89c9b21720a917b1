// Runs a Vulkan compute shader on a CPU device, and prints its buffers.
//   run-shader FILE ENTRY GROUPS BUFFER...
// Each BUFFER is a list of floats with commas, and takes the next binding of set 0.
#include <algorithm>
#include <fstream>
#include <iostream>
#include <iterator>
#include <span>
#include <sstream>
#include <vector>
#include <vulkan/vulkan_raii.hpp>

namespace {

namespace raii = vk::raii;

struct Storage {
  raii::Buffer buffer;
  raii::DeviceMemory memory;
  std::span<float> values;
};

Storage upload(const raii::Device& device, std::string list) {
  std::ranges::replace(list, ',', ' ');
  std::istringstream words(list);
  const std::vector<float> values(std::istream_iterator<float>(words), {});
  raii::Buffer buffer(device,
                      {{}, values.size() * sizeof(float), vk::BufferUsageFlagBits::eStorageBuffer});
  // A CPU device has one kind of memory, which the host sees.
  raii::DeviceMemory memory(device, {buffer.getMemoryRequirements().size, 0});
  buffer.bindMemory(*memory, 0);
  const std::span mapped(static_cast<float*>(memory.mapMemory(0, VK_WHOLE_SIZE)), values.size());
  std::ranges::copy(values, mapped.begin());
  return {std::move(buffer), std::move(memory), mapped};
}

raii::Device open_cpu_device(const raii::Instance& instance) {
  for (const raii::PhysicalDevice& found : raii::PhysicalDevices(instance)) {
    if (found.getProperties().deviceType != vk::PhysicalDeviceType::eCpu) continue;
    const float priority = 1;
    const vk::DeviceQueueCreateInfo queue({}, 0, 1, &priority);
    return {found, vk::DeviceCreateInfo({}, queue)};
  }
  throw std::runtime_error("Mesa's lavapipe is not installed");
}

void dispatch(const raii::Device& device, const std::string& code, const char* entry,
              unsigned groups, std::span<const Storage> buffers) {
  constexpr auto storage = vk::DescriptorType::eStorageBuffer;
  constexpr auto compute = vk::ShaderStageFlagBits::eCompute;
  const auto count = static_cast<std::uint32_t>(buffers.size());
  std::vector<vk::DescriptorSetLayoutBinding> bindings;
  for (std::uint32_t index = 0; index < count; ++index)
    bindings.emplace_back(index, storage, 1, compute);
  const raii::DescriptorSetLayout set_layout(device, {{}, bindings});
  const raii::PipelineLayout layout(device, {{}, *set_layout});
  const raii::ShaderModule shader(
      device, {{}, code.size(), reinterpret_cast<const std::uint32_t*>(code.data())});
  const raii::Pipeline pipeline(
      device, nullptr, vk::ComputePipelineCreateInfo({}, {{}, compute, *shader, entry}, *layout));

  const vk::DescriptorPoolSize size(storage, count);
  const raii::DescriptorPool pool(device,
                                  {vk::DescriptorPoolCreateFlagBits::eFreeDescriptorSet, 1, size});
  const raii::DescriptorSets sets(device, {*pool, *set_layout});
  for (std::uint32_t index = 0; index < count; ++index) {
    const vk::DescriptorBufferInfo whole(*buffers[index].buffer, 0, VK_WHOLE_SIZE);
    device.updateDescriptorSets(vk::WriteDescriptorSet(*sets[0], index, 0, storage, {}, whole), {});
  }

  const raii::CommandPool command_pool(device, vk::CommandPoolCreateInfo({}, 0));
  const raii::CommandBuffers commands(device, {*command_pool, vk::CommandBufferLevel::ePrimary, 1});
  commands[0].begin({});
  commands[0].bindPipeline(vk::PipelineBindPoint::eCompute, *pipeline);
  commands[0].bindDescriptorSets(vk::PipelineBindPoint::eCompute, *layout, 0, *sets[0], {});
  commands[0].dispatch(groups, 1, 1);
  commands[0].end();
  device.getQueue(0, 0).submit(vk::SubmitInfo({}, {}, *commands[0]));
  device.waitIdle();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 5) throw std::runtime_error("usage: run-shader FILE ENTRY GROUPS BUFFER...");
  const raii::Context context;
  const vk::ApplicationInfo application("run-shader", 1, nullptr, 0, VK_API_VERSION_1_1);
  const raii::Instance instance(context, vk::InstanceCreateInfo({}, &application));
  const raii::Device device = open_cpu_device(instance);
  std::vector<Storage> buffers;
  for (const char* list : std::span(argv + 4, argv + argc)) buffers.push_back(upload(device, list));

  std::ifstream file(argv[1], std::ios::binary);
  dispatch(device, {std::istreambuf_iterator(file), {}}, argv[2], std::stoi(argv[3]), buffers);
  for (const Storage& buffer : buffers) {
    std::ranges::copy(buffer.values, std::ostream_iterator<float>(std::cout, " "));
    std::cout << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
