#include <future>
#include <thread>

#include "conformance/fixture.h"

namespace wavekiln {
namespace {

// Holds a stream up until it is opened.
class Gate {
 public:
  explicit Gate(const Stream& stream) {
    stream.call([opened = promise_.get_future().share()] { opened.wait(); }).value();
  }
  void open() { promise_.set_value(); }

 private:
  std::promise<void> promise_;
};

TEST_F(Conformance, QueuesWorkInOrderWithoutWaiting) {
  const Stream stream = device.create_stream().value();
  const Buffer values = device.upload(count_up(64)).value();
  Gate gate(stream);
  for (const int factor : {2, 3, 5}) stream.launch(scale, {.block = {64}}, values, factor).value();
  const Event done = stream.record().value();
  EXPECT_FALSE(stream.is_idle().value());
  EXPECT_FALSE(done.is_reached().value());
  EXPECT_EQ(values.read<int>().value(), count_up(64));

  gate.open();
  done.synchronize().value();
  EXPECT_TRUE(done.is_reached().value());
  EXPECT_EQ(values.read<int>().value(), count_up(64, ((2 + 1) * 3 + 1) * 5 + 1));
}

TEST_F(Conformance, AnEventOrdersTwoStreams) {
  const Stream first = device.create_stream().value();
  const Stream second = device.create_stream().value();
  const Buffer values = device.upload(count_up(64)).value();
  Gate gate(first);
  first.launch(scale, {.block = {64}}, values, 2).value();
  second.wait(first.record().value()).value();
  second.launch(scale, {.block = {64}}, values, 10).value();
  EXPECT_FALSE(second.is_idle().value());
  gate.open();
  device.synchronize().value();
  EXPECT_TRUE(second.is_idle().value());
  EXPECT_EQ(values.read<int>().value(), count_up(64, 31));
}

TEST_F(Conformance, EventsMeasureTheTimeBetweenThem) {
  using namespace std::chrono_literals;
  const Stream stream = device.create_stream().value();
  const Event start = stream.record().value();
  stream.call([] { std::this_thread::sleep_for(20ms); }).value();
  EXPECT_GE(stream.record()->since(start).value(), 19ms);
}

TEST_F(Conformance, HandlesMayBeDroppedWhileTheirWorkIsQueued) {
  const Buffer values = device.upload(count_up(64)).value();
  {
    const Stream stream = device.create_stream().value();
    const Kernel kernel =
        device.load(build_kernels({.target = device.info().target}))->kernel("scale").value();
    for (int round = 0; round < 100; ++round)
      stream.launch(kernel, {.block = {64}}, values, 1).value();
  }
  device.synchronize().value();
  EXPECT_EQ(values.read<int>().value(), count_up(64, 101));
}

TEST_F(Conformance, ServesManyHostThreads) {
  std::vector<std::jthread> threads;
  threads.reserve(6);
  for (int rounds = 10; rounds < 16; ++rounds) {
    threads.emplace_back([this, rounds] {
      const Stream stream = device.create_stream().value();
      const Buffer values = device.upload(count_up(4096)).value();
      for (int round = 0; round < rounds; ++round)
        stream.launch(scale, {.grid = {32}, .block = {128}}, values, 1).value();
      stream.synchronize().value();
      EXPECT_EQ(values.read<int>().value(), count_up(4096, rounds + 1));
    });
  }
}

TEST_F(Conformance, RefusesObjectsOfAnotherDevice) {
  const Stream foreign = open_device_under_test().default_stream();
  EXPECT_TRUE(
      fails(foreign.launch(scale, {}, nullptr, 1), Status::invalid_argument, "wrong-device"));
}

}  // namespace
}  // namespace wavekiln
