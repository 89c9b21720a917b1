// The amdgpu dialect: a buffer load past the end gives zero, and a float atomic adds up.
// Prints: ( 18, 0 )
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %three = arith.constant 3.0 : f32
  %values = gpu.alloc host_shared () : memref<6xf32>
  %total = gpu.alloc host_shared () : memref<2xf32>
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%three : f32) outs(%values : memref<6xf32>)
  linalg.fill ins(%zero : f32) outs(%total : memref<2xf32>)
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    %i = arith.index_cast %tx : index to i32
    %first = arith.constant 0 : i32
    %value = amdgpu.raw_buffer_load %values[%i] : memref<6xf32>, i32 -> f32
    amdgpu.raw_buffer_atomic_fadd %value -> %total[%first] : f32 -> memref<2xf32>, i32
    gpu.terminator
  }
  %all = vector.load %total[%c0] : memref<2xf32>, vector<2xf32>
  vector.print %all : vector<2xf32>
  return
}
