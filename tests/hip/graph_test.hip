#include <hip/hip_runtime.h>

#include <array>

#include "hip/common.h"

namespace {

// The result depends on the order of the calls.
__global__ void append(int* number, int digit) { *number = *number * 10 + digit; }

struct Graphs : WithValues {
  hipKernelNodeParams appending(int digit) {
    last_digit = digit;
    arguments = {static_cast<void*>(&values), &last_digit};
    return {dim3(1), nullptr, reinterpret_cast<void*>(append), dim3(1), arguments.data(), 0};
  }

  hipGraphNode_t add_digit(hipGraph_t to, int digit, std::vector<hipGraphNode_t> after = {}) {
    hipGraphNode_t node = nullptr;
    const hipKernelNodeParams parameters = appending(digit);
    EXPECT_EQ(hipGraphAddKernelNode(&node, to, after.data(), after.size(), &parameters),
              hipSuccess);
    return node;
  }

  hipError_t instantiate() { return hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0); }

  int launch() {
    values[0] = 0;
    EXPECT_EQ(hipGraphLaunch(executable, stream), hipSuccess);
    EXPECT_EQ(hipStreamSynchronize(stream), hipSuccess);
    return values[0];
  }

  hipGraph_t graph = nullptr;
  hipGraphExec_t executable = nullptr;
  int last_digit = 0;
  std::array<void*, 2> arguments{};
};

TEST_F(Graphs, EachHaveTheirOwnArguments) {
  OK(hipGraphCreate(&graph, 0));
  hipGraphNode_t node = add_digit(graph, 1);
  OK(instantiate());
  hipGraph_t clone = nullptr;
  hipGraphNode_t twin = nullptr;
  hipKernelNodeParams got{};
  OK(hipGraphClone(&clone, graph));
  OK(hipGraphNodeFindInClone(&twin, node, clone));
  OK(hipGraphKernelNodeGetParams(twin, &got));
  *static_cast<int*>(got.kernelParams[1]) = 9;
  EXPECT_EQ(launch(), 1);

  // What the first call gave stays valid.
  for (int digit = 2; digit < 5; ++digit) {
    *static_cast<int*>(got.kernelParams[1]) = digit;
    OK(hipGraphKernelNodeSetParams(twin, &got));
    OK(hipGraphInstantiate(&executable, clone, nullptr, nullptr, 0));
    EXPECT_EQ(launch(), digit);
  }
}

TEST_F(Graphs, RunEveryKindOfNodeInTheOrderOfTheirEdges) {
  OK(hipGraphCreate(&graph, 0));
  std::array<hipGraphNode_t, 7> nodes{};
  const hipMemsetParams fill{values, 4, 1, 0, 1, 1};
  const hipHostNodeParams call{[](void* copy) { *static_cast<int*>(copy) *= -1; }, values + 1};
  hipGraph_t child = nullptr;
  hipEvent_t event = nullptr;
  OK(hipGraphCreate(&child, 0));
  OK(hipEventCreate(&event));
  add_digit(child, 4, {add_digit(child, 3)});

  OK(hipGraphAddEventRecordNode(&nodes[6], graph, nullptr, 0, event));
  OK(hipGraphAddHostNode(&nodes[5], graph, nullptr, 0, &call));
  OK(hipGraphAddMemcpyNode1D(&nodes[4], graph, nullptr, 0, values + 1, values, 4,
                             hipMemcpyDefault));
  OK(hipGraphAddChildGraphNode(&nodes[3], graph, nullptr, 0, child));
  OK(hipGraphAddEmptyNode(&nodes[2], graph, nullptr, 0));
  nodes[1] = add_digit(graph, 2);
  OK(hipGraphAddMemsetNode(nodes.data(), graph, nullptr, 0, &fill));
  OK(hipGraphAddDependencies(graph, nodes.data(), &nodes[1], 6));
  OK(hipGraphDestroy(child));

  hipGraphNodeType type = hipGraphNodeTypeCount;
  OK(hipGraphNodeGetType(nodes[5], &type));
  EXPECT_EQ(type, hipGraphNodeTypeHost);
  size_t count = 0;
  OK(hipGraphGetEdges(graph, nullptr, nullptr, &count));
  EXPECT_EQ(count, 6U);
  OK(instantiate());
  OK(hipGraphAddDependencies(graph, &nodes[6], nodes.data(), 1));
  hipGraphExec_t cyclic = nullptr;
  EXPECT_EQ(hipGraphInstantiate(&cyclic, graph, nullptr, nullptr, 0), hipErrorInvalidValue);
  OK(hipGraphDestroy(graph));

  OK(hipGraphLaunch(executable, stream));
  OK(hipEventSynchronize(event));
  EXPECT_EQ(values[1], -1234);
}

TEST_F(Graphs, CanBeChangedBeforeAndAfterInstantiating) {
  OK(hipGraphCreate(&graph, 0));
  hipGraphNode_t first = add_digit(graph, 1);
  hipGraphNode_t second = add_digit(graph, 2, {first});
  OK(instantiate());
  hipKernelNodeParams parameters = appending(7);
  OK(hipGraphKernelNodeSetParams(first, &parameters));
  EXPECT_EQ(launch(), 12);
  parameters = appending(8);
  OK(hipGraphExecKernelNodeSetParams(executable, second, &parameters));
  EXPECT_EQ(launch(), 18);
  OK(hipGraphKernelNodeGetParams(first, &parameters));
  EXPECT_EQ(*static_cast<int*>(parameters.kernelParams[1]), 7);

  hipGraph_t clone = nullptr;
  hipGraphNode_t node = nullptr;
  hipGraphExecUpdateResult result{};
  OK(hipGraphClone(&clone, graph));
  OK(hipGraphExecUpdate(executable, clone, &node, &result));
  EXPECT_EQ(launch(), 72);
  OK(hipGraphNodeFindInClone(&node, second, clone));
  OK(hipGraphDestroyNode(node));
  EXPECT_EQ(hipGraphExecUpdate(executable, clone, &node, &result), hipErrorGraphExecUpdateFailure);
  EXPECT_EQ(result, hipGraphExecUpdateErrorTopologyChanged);
}

TEST_F(Graphs, AreCapturedFromStreamsThatForkAndJoin) {
  hipStream_t side = nullptr;
  hipEvent_t event = nullptr;
  OK(hipStreamCreate(&side));
  OK(hipEventCreate(&event));
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  append<<<1, 1, 0, stream>>>(values, 1);
  OK(hipEventRecord(event, stream));
  OK(hipStreamWaitEvent(side, event, 0));
  OK(hipMemsetD32Async(values + 2, 9, 1, stream));
  append<<<1, 1, 0, side>>>(values, 2);
  OK(hipEventRecord(event, side));
  OK(hipStreamWaitEvent(stream, event, 0));
  OK(hipMemcpyAsync(values + 1, values, sizeof(int), hipMemcpyDefault, stream));
  hipStreamCaptureStatus status{};
  OK(hipStreamIsCapturing(side, &status));
  EXPECT_EQ(status, hipStreamCaptureStatusActive);
  OK(hipStreamEndCapture(stream, &graph));
  OK(hipDeviceSynchronize());
  EXPECT_EQ(values[0] + values[2], 0);

  size_t edges = 0;
  OK(hipGraphGetEdges(graph, nullptr, nullptr, &edges));
  EXPECT_EQ(edges, 4U);
  OK(instantiate());
  EXPECT_EQ(launch(), 12);
  EXPECT_EQ(launch(), 12);
  EXPECT_EQ(values[1] + values[2], 12 + 9);
}

TEST_F(Graphs, HoldACopyThatNamesItsStreamButNoOther) {
  hipStream_t independent = nullptr;
  OK(hipStreamCreateWithFlags(&independent, hipStreamNonBlocking));
  OK(hipStreamBeginCapture(independent, hipStreamCaptureModeGlobal));
  EXPECT_EQ(hipMemcpy(values, values + 1, 4, hipMemcpyDefault), hipErrorStreamCaptureImplicit);
  EXPECT_EQ(hipStreamEndCapture(independent, &graph), hipErrorStreamCaptureInvalidated);

  hipStreamCaptureStatus status{};
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  EXPECT_EQ(hipStreamIsCapturing(nullptr, &status),
            by_release(hipSuccess, hipErrorStreamCaptureImplicit));
  OK(hipMemcpyWithStream(values, values + 1, 4, hipMemcpyDefault, stream));
  OK(hipStreamEndCapture(stream, &graph));
  std::size_t nodes = 0;
  OK(hipGraphGetNodes(graph, nullptr, &nodes));
  EXPECT_EQ(nodes, 1U);

  hipGraphExec_t refused = nullptr;
  EXPECT_EQ(hipGraphInstantiateWithFlags(&refused, graph, 16), hipErrorInvalidValue);
  OK(hipGraphDestroy(graph));
  EXPECT_EQ(hipGraphDestroy(graph), hipErrorIllegalState);
}

TEST_F(Graphs, ACaptureFailsOnWhatItCannotHold) {
  void* memory = nullptr;
  const auto spoilt_by = [&](auto call) {
    EXPECT_EQ(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal), hipSuccess);
    const hipError_t error = call();
    EXPECT_EQ(hipStreamEndCapture(stream, &graph), hipErrorStreamCaptureInvalidated);
    return error;
  };
  EXPECT_EQ(spoilt_by([&] { return hipStreamSynchronize(stream); }),
            hipErrorStreamCaptureUnsupported);
  EXPECT_EQ(spoilt_by([&] { return hipMalloc(&memory, 4); }), hipErrorStreamCaptureUnsupported);
  EXPECT_EQ(spoilt_by([&] { return hipMemset(values, 0, 4); }), hipErrorStreamCaptureImplicit);

  hipStream_t side = nullptr;
  hipEvent_t event = nullptr;
  OK(hipStreamCreate(&side));
  OK(hipEventCreate(&event));
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed));
  OK(hipMalloc(&memory, 4));
  OK(hipEventRecord(event, stream));
  OK(hipStreamWaitEvent(side, event, 0));
  append<<<1, 1, 0, side>>>(values, 2);
  EXPECT_EQ(hipStreamEndCapture(side, &graph), hipErrorStreamCaptureUnmatched);
  EXPECT_EQ(hipStreamEndCapture(stream, &graph), hipErrorStreamCaptureUnjoined);
}

}  // namespace
