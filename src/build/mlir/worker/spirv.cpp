// MLIR's convert-gpu-to-spirv wants attributes that no other target needs, and knows neither the
// math dialect nor workgroup attributions. So its patterns are put together here.
#include <mlir/Conversion/ArithToSPIRV/ArithToSPIRV.h>
#include <mlir/Conversion/ControlFlowToSPIRV/ControlFlowToSPIRV.h>
#include <mlir/Conversion/FuncToSPIRV/FuncToSPIRV.h>
#include <mlir/Conversion/GPUToSPIRV/GPUToSPIRV.h>
#include <mlir/Conversion/IndexToSPIRV/IndexToSPIRV.h>
#include <mlir/Conversion/MathToSPIRV/MathToSPIRV.h>
#include <mlir/Conversion/MemRefToSPIRV/MemRefToSPIRV.h>
#include <mlir/Conversion/SCFToSPIRV/SCFToSPIRV.h>
#include <mlir/Conversion/UBToSPIRV/UBToSPIRV.h>
#include <mlir/Conversion/VectorToSPIRV/VectorToSPIRV.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SPIRV/IR/SPIRVDialect.h>
#include <mlir/Dialect/SPIRV/IR/SPIRVOps.h>
#include <mlir/Dialect/SPIRV/IR/TargetAndABI.h>
#include <mlir/Dialect/SPIRV/Transforms/SPIRVConversion.h>
#include <mlir/Target/SPIRV/Serialization.h>

#include "build/mlir/passes.h"
#include "build/mlir/worker/steps.h"
#include "support/bytes.h"

namespace wavekiln::lowering {
namespace {

using namespace mlir;

// All that the code may use. The module then declares only what it does use.
spirv::TargetEnvAttr environment_for(MLIRContext* context, bool is_opencl) {
  using enum spirv::Capability;
  using enum spirv::Extension;
  SmallVector<spirv::Capability> capabilities{Int8,
                                              Int16,
                                              Int64,
                                              Float16,
                                              Float64,
                                              GroupNonUniform,
                                              GroupNonUniformArithmetic,
                                              GroupNonUniformShuffle,
                                              GroupNonUniformShuffleRelative};
  SmallVector<spirv::Extension> extensions;
  if (is_opencl) {
    capabilities.append({Kernel, Addresses, Vector16, Groups, Int64Atomics});
  } else {
    capabilities.append({Shader, StorageBuffer16BitAccess, StorageBuffer8BitAccess});
    extensions = {SPV_KHR_storage_buffer_storage_class, SPV_KHR_16bit_storage,
                  SPV_KHR_8bit_storage};
  }
  return spirv::TargetEnvAttr::get(
      spirv::VerCapExtAttr::get(spirv::Version::V_1_3, capabilities, extensions, context),
      spirv::getDefaultResourceLimits(context));
}

void allocate_attributions(gpu::GPUFuncOp function) {
  OpBuilder builder(function.getBody());
  const unsigned shared = function.getNumWorkgroupAttributions();
  const unsigned first = function.getFirstWorkgroupAttributionIndex();
  Block& entry = function.front();
  for (BlockArgument buffer : entry.getArguments().drop_front(first)) {
    const auto type = cast<MemRefType>(buffer.getType());
    buffer.replaceAllUsesWith(
        buffer.getArgNumber() < first + shared
            ? Value(memref::AllocOp::create(builder, buffer.getLoc(), type))
            : Value(memref::AllocaOp::create(builder, buffer.getLoc(), type)));
  }
  entry.eraseArguments(first, entry.getNumArguments() - first);
  function->removeAttr(gpu::GPUFuncOp::getNumWorkgroupAttributionsAttrName());
}

void map_address_spaces(Operation* module, bool is_opencl) {
  MLIRContext* context = module->getContext();
  const auto in_class = [&](MemRefType type, spirv::StorageClass storage) -> MemRefType {
    return MemRefType::Builder(type).setMemorySpace(spirv::StorageClassAttr::get(context, storage));
  };
  module->walk([&](memref::AllocaOp op) {
    op.getResult().setType(in_class(op.getType(), spirv::StorageClass::Function));
  });
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](MemRefType type) -> std::optional<Type> {
    const auto space = dyn_cast_or_null<gpu::AddressSpaceAttr>(type.getMemorySpace());
    if (!space || space.getValue() == gpu::AddressSpace::Private) return std::nullopt;
    if (space.getValue() == gpu::AddressSpace::Workgroup)
      return in_class(type, spirv::StorageClass::Workgroup);
    return MemRefType(MemRefType::Builder(type).setMemorySpace({}));
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  spirv::MemorySpaceToStorageClassConverter converter(
      is_opencl ? spirv::mapMemorySpaceToOpenCLStorageClass
                : spirv::mapMemorySpaceToVulkanStorageClass);
  spirv::convertMemRefTypesAndAttrs(module, converter);
}

bool declare_entry_point(gpu::GPUFuncOp kernel, bool is_opencl) {
  if (kernel->hasAttr(spirv::getEntryPointABIAttrName())) return true;
  const ArrayRef<std::int32_t> size = kernel.getKnownBlockSize().value_or(ArrayRef<std::int32_t>());
  if (size.empty() && !is_opencl) {
    emit(kernel,
         {Status::compile_failed, "no-block-size",
          cat("Vulkan needs the block size of ", quote(kernel.getName()), " to be a constant"),
          "launch it with constants, or give it known_block_size = array<i32: 64, 1, 1>"});
    return false;
  }
  kernel->setAttr(spirv::getEntryPointABIAttrName(),
                  spirv::getEntryPointABIAttr(kernel.getContext(), size));
  return true;
}

}  // namespace

bool convert_to_spirv(Operation* gpu_module, bool is_opencl) {
  MLIRContext* context = gpu_module->getContext();
  context->loadDialect<memref::MemRefDialect, spirv::SPIRVDialect>();
  const spirv::TargetEnvAttr environment = environment_for(context, is_opencl);
  auto module = cast<gpu::GPUModuleOp>(gpu_module);
  module.removeTargetsAttr();
  module->setAttr(spirv::getTargetEnvAttrName(), environment);
  for (auto function : module.getOps<gpu::GPUFuncOp>()) {
    allocate_attributions(function);
    if (function.isKernel() && !declare_entry_point(function, is_opencl)) return false;
  }
  map_address_spaces(module, is_opencl);

  SPIRVConversionOptions options;
  options.use64bitIndex = is_opencl;
  const SPIRVTypeConverter types(environment, options);
  RewritePatternSet patterns(context);
  ScfToSPIRVContext loops;
  populateGPUToSPIRVPatterns(types, patterns);
  populateSCFToSPIRVPatterns(types, loops, patterns);
  arith::populateArithToSPIRVPatterns(types, patterns);
  cf::populateControlFlowToSPIRVPatterns(types, patterns);
  index::populateIndexToSPIRVPatterns(types, patterns);
  ub::populateUBToSPIRVConversionPatterns(types, patterns);
  populateBuiltinFuncToSPIRVPatterns(types, patterns);
  populateFuncToSPIRVPatterns(types, patterns);
  populateMathToSPIRVPatterns(types, patterns);
  populateMemRefToSPIRVPatterns(types, patterns);
  populateVectorToSPIRVPatterns(types, patterns);
  return succeeded(applyFullConversion(gpu_module, *SPIRVConversionTarget::get(environment),
                                       std::move(patterns)));
}

std::optional<std::string> write_spirv(Operation* root, bool wants_text) {
  auto module = cast<spirv::ModuleOp>(root->getRegion(0).front().front());
  if (wants_text) {
    std::string text;
    llvm::raw_string_ostream(text) << module << '\n';
    return text;
  }
  SmallVector<std::uint32_t> words;
  if (failed(spirv::serialize(module, words))) return std::nullopt;
  return std::string(as_text(std::as_bytes(std::span(words))));
}

}  // namespace wavekiln::lowering
