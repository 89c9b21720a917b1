; The kernels that the conformance suite and the HIP API test run.
target triple = "amdgcn-amd-amdhsa"

@counter = addrspace(1) externally_initialized global i32 41
@pointer_to_counter = addrspace(1) externally_initialized global ptr addrspace(1) @counter
@dynamic = external addrspace(3) global [0 x i32], align 4

define internal i32 @item() {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %size.at = getelementptr i8, ptr addrspace(4) %packet, i32 4
  %size.16 = load i16, ptr addrspace(4) %size.at
  %size = zext i16 %size.16 to i32
  %first = mul i32 %group, %size
  %item = add i32 %first, %local
  ret i32 %item
}

; values[i] = values[i] * factor + i
define amdgpu_kernel void @scale(ptr addrspace(1) %values, i32 %factor) {
  %i = call i32 @item()
  %at = getelementptr i32, ptr addrspace(1) %values, i32 %i
  %old = load i32, ptr addrspace(1) %at
  %scaled = mul i32 %old, %factor
  %new = add i32 %scaled, %i
  store i32 %new, ptr addrspace(1) %at
  ret void
}

; Arguments whose sizes leave gaps between them.
define amdgpu_kernel void @sum(i8 %a, ptr addrspace(1) %out, i16 %b, double %c, <4 x i32> %d) {
  %a.wide = sitofp i8 %a to double
  %b.wide = sitofp i16 %b to double
  %d.last = extractelement <4 x i32> %d, i32 3
  %d.wide = sitofp i32 %d.last to double
  %ab = fadd double %a.wide, %b.wide
  %abc = fadd double %ab, %c
  %all = fadd double %abc, %d.wide
  store double %all, ptr addrspace(1) %out
  ret void
}

; Each work-item of a grid of at most 4x4x4 groups of 4x4x4 counts itself in a slot of its own.
define amdgpu_kernel void @visit(ptr addrspace(1) %slots) {
  %gx = call i32 @llvm.amdgcn.workgroup.id.x()
  %gy = call i32 @llvm.amdgcn.workgroup.id.y()
  %gz = call i32 @llvm.amdgcn.workgroup.id.z()
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %at = getelementptr [4 x [4 x [4 x [4 x [4 x i32]]]]], ptr addrspace(1) %slots, i32 %gz, i32 %gy, i32 %gx, i32 %z, i32 %y, i32 %x
  atomicrmw add ptr addrspace(1) %at, i32 1 monotonic
  ret void
}

; Reverses 256 values through dynamic LDS.
define amdgpu_kernel void @reverse(ptr addrspace(1) %values) "amdgpu-flat-work-group-size"="1,256" {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %values, i32 %i
  %value = load i32, ptr addrspace(1) %at
  %mine = getelementptr i32, ptr addrspace(3) @dynamic, i32 %i
  store i32 %value, ptr addrspace(3) %mine
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %opposite = sub i32 255, %i
  %theirs = getelementptr i32, ptr addrspace(3) @dynamic, i32 %opposite
  %swapped = load i32, ptr addrspace(3) %theirs
  store i32 %swapped, ptr addrspace(1) %at
  ret void
}

; Reaches the counter through a pointer that the loader has to relocate.
define amdgpu_kernel void @count() {
  %at = load ptr addrspace(1), ptr addrspace(1) @pointer_to_counter
  atomicrmw add ptr addrspace(1) %at, i32 1 monotonic
  ret void
}

define amdgpu_kernel void @trap() {
  call void @llvm.trap()
  unreachable
}

define void @ordinary() {
  ret void
}
