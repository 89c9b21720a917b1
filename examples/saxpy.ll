; y[i] = a * x[i] + y[i], for i below n. Workgroups have 256 work-items.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @saxpy(float %a, ptr addrspace(1) %x, ptr addrspace(1) %y, i32 %n) {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %first = shl i32 %group, 8
  %i = add i32 %first, %item
  %is_inside = icmp ult i32 %i, %n
  br i1 %is_inside, label %update, label %done

update:
  %x.i = getelementptr float, ptr addrspace(1) %x, i32 %i
  %y.i = getelementptr float, ptr addrspace(1) %y, i32 %i
  %x.value = load float, ptr addrspace(1) %x.i
  %y.value = load float, ptr addrspace(1) %y.i
  %result = call float @llvm.fma.f32(float %a, float %x.value, float %y.value)
  store float %result, ptr addrspace(1) %y.i
  br label %done

done:
  ret void
}
