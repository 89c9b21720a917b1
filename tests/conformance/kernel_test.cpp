#include <algorithm>
#include <array>

#include "conformance/fixture.h"

namespace wavekiln {
namespace {

std::vector<CompileOptions> every_format_for(const std::string& target) {
  if (is_nvidia()) {
    return {{.target = target, .format = Format::isa},
            {.target = target, .opt_level = 0},
            {.target = "sm_75", .more_targets = {target}},
            {.target = "sm_75", .format = Format::fatbin}};
  }
  return {{.target = target, .code_object_version = 4},
          {.target = target, .opt_level = 0, .code_object_version = 5},
          {.target = target, .code_object_version = 6},
          {.target = "gfx1100", .more_targets = {target}}};
}

TEST_F(Conformance, RunsEveryFormat) {
  for (const CompileOptions& options : every_format_for(device.info().target)) {
    const Kernel kernel = device.load(build_kernels(options))->kernel("scale").value();
    const Buffer values = device.upload(count_up(1000)).value();
    kernel.launch({.grid = {10}, .block = {100}}, values, 3).value();
    EXPECT_EQ(values.read<int>().value(), count_up(1000, 4));
  }
}

TEST_F(Conformance, RunsAPartialWorkgroupOrRefusesIt) {
  const Kernel kernel =
      device.load(build_kernels({.target = device.info().target}))->kernel("scale").value();
  const Buffer values = device.upload(count_up(300)).value();
  const Result<> ran =
      kernel.launch({.grid = {3}, .block = {100}, .remainder = {70, 0, 0}}, values, 3);
  if (is_nvidia()) {
    EXPECT_EQ(ran.error().rule, "partial-workgroup");
    return;
  }
  ran.value();
  std::vector<int> expected = count_up(300);
  std::ranges::copy(count_up(270, 4), expected.begin());
  EXPECT_EQ(values.read<int>().value(), expected);
  EXPECT_EQ(kernel.launch({.block = {100}, .remainder = {100, 0, 0}}, values, 3).error().rule,
            "partial-workgroup");
}

TEST_F(Conformance, GivesARecursiveKernelTheStackThatItAsksFor) {
  const Source source{"deep.ll", R"(
    define internal i32 @depth(i32 %levels) noinline optnone {
      %frame = alloca [250 x i32], addrspace(5)
      store volatile i32 %levels, ptr addrspace(5) %frame
      %done = icmp eq i32 %levels, 0
      br i1 %done, label %bottom, label %deeper
    deeper:
      %fewer = sub i32 %levels, 1
      %below = call i32 @depth(i32 %fewer)
      %own = load volatile i32, ptr addrspace(5) %frame
      %sum = add i32 %below, %own
      ret i32 %sum
    bottom:
      ret i32 0
    }
    define amdgpu_kernel void @deep(ptr addrspace(1) %out) {
      %sum = call i32 @depth(i32 50)
      store i32 %sum, ptr addrspace(1) %out
      ret void
    })"};
  const Binary code =
      compile(for_device(source), {.target = device.info().target, .code_object_version = 5})
          .value();
  const Buffer out = device.allocate(sizeof(int)).value();
  device.load(code)->kernel("deep")->launch({.stack_bytes = 60'000}, out).value();
  EXPECT_EQ(out.read<int>().value(), std::vector{50 * 51 / 2});
}

TEST_F(Conformance, RunsACooperativeLaunchOnlyIfAllOfItFits) {
  const Buffer values = device.upload(count_up(128)).value();
  scale.launch({.grid = {2}, .block = {64}, .cooperative = true}, values, 1).value();
  EXPECT_EQ(values.read<int>().value(), count_up(128, 2));
  EXPECT_TRUE(
      fails(scale.launch({.grid = {1'000'000}, .block = {64}, .cooperative = true}, values, 1),
            Status::invalid_launch, "cooperative-too-large"));
}

TEST_F(Conformance, DescribesKernels) {
  const std::vector<std::string> names{"scale", "sum", "visit", "reverse", "count", "trap"};
  EXPECT_TRUE(std::ranges::is_permutation(module.kernel_names(), names));
  const std::vector<ParameterInfo>& parameters = scale.info().parameters;
  ASSERT_EQ(parameters.size(), 2U);
  // A cubin has neither names nor types.
  EXPECT_EQ(parameters[0].name, is_nvidia() ? "" : "values");
  EXPECT_NE(parameters[0].is_pointer, is_nvidia());
  EXPECT_EQ(parameters[1].offset, 8U);
  EXPECT_EQ(parameters[1].size, 4U);
  EXPECT_EQ(module.kernel("reverse")->info().max_workgroup_size, 256U);
}

TEST_F(Conformance, PassesArgumentsOfEverySize) {
  const Buffer out = device.allocate(sizeof(double)).value();
  module.kernel("sum")
      ->launch({}, std::int8_t{-1}, out, std::int16_t{300}, 0.5, std::array{1, 2, 3, 4000})
      .value();
  EXPECT_EQ(out.read<double>().value(), std::vector{4299.5});
}

TEST_F(Conformance, RunsEachWorkItemOfThreeDimensionsOnce) {
  const Buffer slots = device.upload(std::vector<int>(4096)).value();
  module.kernel("visit")->launch({.grid = {2, 3, 4}, .block = {4, 3, 2}}, slots).value();
  std::vector<int> expected(4096);
  for (int slot = 0; slot < 4096; ++slot) {
    const auto digit = [&](int place) { return (slot >> 2 * place) & 3; };
    expected[slot] = digit(1) < 3 && digit(2) < 2 && digit(3) < 2 && digit(4) < 3 ? 1 : 0;
  }
  EXPECT_EQ(slots.read<int>().value(), expected);
}

TEST_F(Conformance, SharesDynamicLdsAcrossABarrier) {
  std::vector<int> expected = count_up(256);
  const Buffer values = device.upload(expected).value();
  module.kernel("reverse")->launch({.block = {256}, .dynamic_lds_bytes = 1024}, values).value();
  std::ranges::reverse(expected);
  EXPECT_EQ(values.read<int>().value(), expected);
}

TEST_F(Conformance, GivesEachModuleItsOwnVariables) {
  const Module other = device.load(build_kernels({.target = device.info().target})).value();
  other.variable("counter")->write(std::array{1000}).value();
  module.kernel("count")->launch({.grid = {50}, .block = {70}}).value();
  EXPECT_EQ(module.variable("counter")->read<int>().value(), std::vector{3541});
  EXPECT_EQ(other.variable("counter")->read<int>().value(), std::vector{1000});
}

TEST_F(Conformance, AKernelKeepsItsModuleAndDeviceAlive) {
  const auto [kernel, values] = [] {
    const Device brief = open_device_under_test();
    return std::pair(
        brief.load(build_kernels({.target = brief.info().target}))->kernel("scale").value(),
        brief.upload(count_up(64)).value());
  }();
  kernel.launch({.block = {64}}, values, 1).value();
  EXPECT_EQ(values.read<int>().value(), count_up(64, 2));
}

TEST_F(Conformance, ExplainsFailedLookups) {
  // A cubin keeps no function that nothing calls.
  if (is_nvidia())
    module = device.load(build_kernels({.target = "sm_75", .format = Format::isa})).value();
  EXPECT_TRUE(
      fails(module.kernel("ordinary"), Status::not_found, "not-a-kernel", "_kernel calling"));
  EXPECT_TRUE(fails(module.kernel("sclae"), Status::not_found, "kernel-not-found", "'scale'?"));
  EXPECT_TRUE(
      fails(module.variable("countr"), Status::not_found, "variable-not-found", "'counter'?"));
}

TEST_F(Conformance, ExplainsFailedLoads) {
  EXPECT_TRUE(fails(device.load(std::as_bytes(std::span("text"))), Status::invalid_image,
                    "not-a-code-object"));
  const std::string other = is_nvidia() ? "sm_75" : "gfx700";
  EXPECT_TRUE(fails(device.load(build_kernels({.target = other})), Status::no_code_for_device,
                    "target-mismatch", other));
}

TEST_F(Conformance, GivesTheLogOfTheDriversCompiler) {
  if (!is_nvidia()) GTEST_SKIP() << "only NVIDIA's driver compiles";
  const std::string_view ptx =
      ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry k() { frobnicate; }\n";
  EXPECT_TRUE(fails(device.load(std::as_bytes(std::span(ptx))), Status::compile_failed,
                    "ptx-refused", "line 4"));
}

TEST_F(Conformance, RefusesLaunchesPastTheLimits) {
  const Buffer values = device.upload(count_up(64)).value();
  const auto refused = [&](const LaunchConfig& config, std::string_view rule) {
    return fails(scale.launch(config, values, 2), Status::invalid_launch, rule);
  };
  EXPECT_TRUE(refused({.grid = {0}}, "empty-launch"));
  EXPECT_TRUE(refused({.block = {1025}}, "block-too-large"));
  EXPECT_TRUE(refused({.block = {1U << 31, 1U << 31, 4}}, "block-too-large"));
  EXPECT_TRUE(refused({.grid = {1U << 31}, .block = {2}}, "grid-too-large"));
  EXPECT_TRUE(refused({.dynamic_lds_bytes = 1U << 20}, "lds-too-large"));
  EXPECT_TRUE(fails(module.kernel("reverse")->launch({.block = {512}}, values),
                    Status::invalid_launch, "launch-bounds"));
  EXPECT_TRUE(fails(scale.launch({}, values), Status::invalid_argument, "argument-mismatch"));
  EXPECT_TRUE(fails(scale.launch({}, values, 2.0), Status::invalid_argument, "argument-mismatch"));
  EXPECT_EQ(values.read<int>().value(), count_up(64));
}

// On a card, ROCm ends the process at a fault, so leave this one out there.
TEST_F(Conformance, ReportsAFaultOnceAndGoesOn) {
  if (is_nvidia()) {
    // After a fault, CUDA refuses all work for the rest of the process.
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto trap = [&] {
      return fails(module.kernel("trap")->launch({}), Status::kernel_fault, "");
    };
    EXPECT_EXIT(std::_Exit(trap() ? 0 : 1), testing::ExitedWithCode(0), "");
    return;
  }
  std::array<int, 64> host{};
  EXPECT_TRUE(fails(scale.launch({.block = {64}}, host.data(), 1), Status::illegal_address, ""));
  EXPECT_EQ(host, (std::array<int, 64>{}));
  EXPECT_TRUE(fails(module.kernel("trap")->launch({}), Status::kernel_fault, ""));

  const Buffer values = device.upload(count_up(64)).value();
  scale.launch({.block = {64}}, values, 1).value();
  EXPECT_EQ(values.read<int>().value(), count_up(64, 2));
}

}  // namespace
}  // namespace wavekiln
