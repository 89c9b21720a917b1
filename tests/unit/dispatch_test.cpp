// The emulator as an HSA runtime or a debugger would drive it: with packets, and nothing above.
#include "emu/dispatch/dispatch.h"

#include "emu/dispatch/queue.h"
#include "support/expect.h"
#include "wavekiln/compile.h"

namespace wavekiln::emu {
namespace {

// Each work-item waits while out[0] is not zero, and then adds its id to its own element. The
// grid's size comes from the packet.
constexpr const char* source = R"(
define amdgpu_kernel void @count(ptr addrspace(1) %out) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %field = getelementptr i8, ptr addrspace(4) %packet, i64 4
  %narrow = load i16, ptr addrspace(4) %field
  %size = zext i16 %narrow to i32
  %first = mul i32 %group, %size
  %id = add i32 %first, %item
  call void @llvm.debugtrap()
  br label %wait
wait:
  %gate = load atomic i32, ptr addrspace(1) %out monotonic, align 4
  %is_open = icmp eq i32 %gate, 0
  br i1 %is_open, label %add, label %wait
add:
  %index = add i32 %id, 1
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %index
  %old = atomicrmw add ptr addrspace(1) %place, i32 %id monotonic
  ret void
})";

constexpr u32 workitems = 200 * 128 + 70;
constexpr u32 waves = 201 * 2;

class Packets : public testing::Test {
 protected:
  Packets() {
    store(pointer_to(arguments->base()), out->base());
    packet.workgroup_size[0] = 128;
    packet.grid_size[0] = workitems;
    packet.kernel_object = image->base() + object.find_symbol("count.kd")->address;
    packet.kernarg_address = arguments->base();
  }

  [[nodiscard]] std::atomic_ref<u32> gate() const {
    return std::atomic_ref(*reinterpret_cast<u32*>(pointer_to(out->base())));
  }

  void expect_runs(u32 runs) const {
    for (u32 id = 0; id <= workitems; ++id)
      ASSERT_EQ(load<u32>(pointer_to(out->base() + 4 + 4 * id)), id < workitems ? runs * id : 0);
  }

  Launch launch_of_packet() {
    return Launch::of_packet(machine, address_of(&packet), {address_of(&packet), sizeof packet})
        .value();
  }

  Machine machine{Machine::Settings::from_environment().value()};
  CodeObject object =
      CodeObject::parse(compile(Source{"count.ll", source}, {.target = "gfx942"})->bytes, "it")
          .value();
  Machine::LoadedImage image = machine.load(object, object.target.as_device()).value();
  DeviceMemory::Claim out =
      machine.memory().allocate(4 * workitems + 8, Owner::host_buffer).value();
  DeviceMemory::Claim arguments = machine.memory().allocate(page_bytes, Owner::launch).value();
  DispatchPacket packet;
};

TEST_F(Packets, ASignalCountsThePacketsThatEnd) {
  Signal ended(2);
  Queue queue(machine);
  packet.completion_signal = ended.handle();
  ASSERT_TRUE(queue.submit(packet) && queue.submit(packet));
  EXPECT_TRUE(ended.wait());
  expect_runs(2);
}

TEST_F(Packets, ABarrierHoldsItsQueueBack) {
  Signal start;
  Queue queue(machine);
  ASSERT_TRUE(queue.submit(BarrierPacket{.dependencies = {0, start.handle()}}) &&
              queue.submit(packet));
  EXPECT_FALSE(queue.is_idle());
  expect_runs(0);
  start.complete({});
  queue.drain();
  expect_runs(1);
}

TEST_F(Packets, AFailureTravelsAlongSignals) {
  Signal ended;
  Signal waited;
  Queue first(machine);
  Queue second(machine);
  packet.kernel_object += 8;
  packet.completion_signal = ended.handle();
  ASSERT_TRUE(first.submit(packet));
  ASSERT_TRUE(second.submit(
      BarrierPacket{.dependencies = {ended.handle()}, .completion_signal = waited.handle()}));
  EXPECT_TRUE(fails(waited.wait(), Status::invalid_launch, "bad-packet", "no loaded kernel"));
}

TEST_F(Packets, OneThatAsksTooMuchIsRefused) {
  packet.group_segment_size = 65537;
  EXPECT_TRUE(fails(Launch::of_packet(machine, address_of(&packet), {}), Status::invalid_launch,
                    "bad-packet", "65537 bytes of LDS"));
}

TEST_F(Packets, TheWorkgroupsOfAClusterHaveNeighbouringNumbers) {
  object =
      CodeObject::parse(compile(Source{"count.ll", source}, {.target = "gfx1250"})->bytes, "it")
          .value();
  const auto clustered = machine.load(object, object.target.as_device()).value();
  packet.kernel_object = clustered->base() + object.find_symbol("count.kd")->address;
  packet.grid_size = {4 * 128, 6, 1};
  Launch launch = launch_of_packet();
  ASSERT_TRUE(launch.form_clusters({2, 3, 1}));
  EXPECT_EQ(launch.number_of({1, 2, 0}), 5U);
  EXPECT_EQ(launch.number_of({2, 0, 0}), 6U);
  for (u64 number = 0; number < launch.group_count(); ++number)
    EXPECT_EQ(launch.number_of(launch.group_id(number)), number);
}

TEST_F(Packets, EachWaveStopsOnceAtATrap) {
  Launch launch = launch_of_packet();
  launch.stops_at_traps = true;
  Dispatch dispatch(machine, launch);
  std::multiset<u32> seen;
  for (Stop stop = dispatch.run(); stop.reason != Stop::Reason::finished; stop = dispatch.run()) {
    ASSERT_EQ(stop.reason, Stop::Reason::trapped);
    EXPECT_TRUE(launch.kernel().code->describe(stop.wave->turn.stopped_at).ends_with("s_trap 3"));
    seen.insert(stop.group[0] * 2 + stop.wave->number);
  }
  EXPECT_EQ(seen.size(), waves);
  EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), waves);
  expect_runs(1);
}

TEST_F(Packets, AnInterruptedDispatchGoesOnWhereItWas) {
  gate() = 1;
  Launch launch = launch_of_packet();
  Dispatch dispatch(machine, launch);
  launch.on_waiting = [&] { dispatch.interrupt(); };
  EXPECT_EQ(dispatch.run().reason, Stop::Reason::interrupted);
  EXPECT_EQ(dispatch.run().reason, Stop::Reason::interrupted);
  expect_runs(0);

  launch.on_waiting = nullptr;
  gate() = 0;
  EXPECT_EQ(dispatch.run().reason, Stop::Reason::finished);
  expect_runs(1);
}

TEST_F(Packets, AFaultIsFinal) {
  store<u64>(pointer_to(arguments->base()), 0);
  const Launch launch = launch_of_packet();
  Dispatch dispatch(machine, launch);
  EXPECT_EQ(dispatch.run().fault.value_or(Diagnostic{}).rule, "illegal-address");
  EXPECT_EQ(dispatch.run().reason, Stop::Reason::faulted);
}

}  // namespace
}  // namespace wavekiln::emu
