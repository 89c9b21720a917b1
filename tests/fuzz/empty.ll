define ptx_kernel void @k(ptr %out, i32 %count) {
  ret void
}
