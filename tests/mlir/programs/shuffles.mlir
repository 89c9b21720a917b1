// Each kind among six lanes, with -1 where the source is not one of them.
// Prints: ( 2, 3, 0, 1, -1, -1 )
// Prints: ( -1, -1, 0, 1, 2, 3 )
// Prints: ( 2, 3, 4, 5, -1, -1 )
// Prints: ( 2, 2, 2, 2, 2, 2 )
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c6 = arith.constant 6 : index
  %out = gpu.alloc host_shared () : memref<4x6xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c6, %sy = %c1, %sz = %c1) {
    %id = arith.index_cast %tx : index to i32
    %two = arith.constant 2 : i32
    %six = arith.constant 6 : i32
    %none = arith.constant -1 : i32
    %xor, %xor_is_valid = gpu.shuffle xor %id, %two, %six : i32
    %xor_result = arith.select %xor_is_valid, %xor, %none : i32
    memref.store %xor_result, %out[%c0, %tx] : memref<4x6xi32>
    %up, %up_is_valid = gpu.shuffle up %id, %two, %six : i32
    %up_result = arith.select %up_is_valid, %up, %none : i32
    memref.store %up_result, %out[%c1, %tx] : memref<4x6xi32>
    %down, %down_is_valid = gpu.shuffle down %id, %two, %six : i32
    %down_result = arith.select %down_is_valid, %down, %none : i32
    memref.store %down_result, %out[%c2, %tx] : memref<4x6xi32>
    %idx, %idx_is_valid = gpu.shuffle idx %id, %two, %six : i32
    %idx_result = arith.select %idx_is_valid, %idx, %none : i32
    memref.store %idx_result, %out[%c3, %tx] : memref<4x6xi32>
    gpu.terminator
  }
  scf.for %kind = %c0 to %c4 step %c1 {
    %row = vector.load %out[%kind, %c0] : memref<4x6xi32>, vector<6xi32>
    vector.print %row : vector<6xi32>
  }
  return
}
