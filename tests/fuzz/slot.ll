; A kernel with 64 bytes of room for other instructions, and a pointer in SGPRs and in VGPRs.
define amdgpu_kernel void @k(ptr %memory) "amdgpu-flat-work-group-size"="1,128" {
  call void asm sideeffect ".ascii \22HERE\22\0A.fill 15, 4, 0xbf800000", "s,v,~{v255}"(ptr %memory, ptr %memory)
  ret void
}
