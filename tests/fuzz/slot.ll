; A kernel with 64 bytes of room for other instructions, and a pointer in SGPRs and in VGPRs.
define amdgpu_kernel void @k(ptr %memory) "amdgpu-flat-work-group-size"="1,128" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr %memory, i32 %id
  call void asm sideeffect ".ascii \22HERE\22\0A.fill 15, 4, 0xbf800000", "{s[0:1]},{v0},{v[2:3]},~{v255}"(ptr %memory, i32 %id, ptr %own)
  ret void
}
