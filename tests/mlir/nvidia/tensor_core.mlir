// The nvgpu dialect: each element of the product of 16x16 twos and 16x8 threes, plus one, is 97.
// Prints: ( 97, 97, 97, 97 )
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %out = gpu.alloc host_shared () : memref<32xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %a = arith.constant dense<2.0> : vector<4x2xf16>
    %b = arith.constant dense<3.0> : vector<2x2xf16>
    %c = arith.constant dense<1.0> : vector<2x2xf32>
    %d = nvgpu.mma.sync(%a, %b, %c) {mmaShape = [16, 8, 16]} : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>
    %corner = vector.extract %d[1, 1] : f32 from vector<2x2xf32>
    memref.store %corner, %out[%tx] : memref<32xf32>
    gpu.terminator
  }
  %all = vector.load %out[%c0] : memref<32xf32>, vector<4xf32>
  vector.print %all : vector<4xf32>
  return
}
