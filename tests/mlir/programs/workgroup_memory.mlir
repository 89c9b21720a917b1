// Reverses 100 values through static workgroup memory, and rotates them by one through dynamic.
// Prints: ( 98, 97, 96, 95 )
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c99 = arith.constant 99 : index
  %c100 = arith.constant 100 : index
  %bytes = arith.constant 400 : i32
  %out = gpu.alloc host_shared () : memref<100xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c100, %sy = %c1, %sz = %c1)
             dynamic_shared_memory_size %bytes
             workgroup(%tile : memref<100xi32, #gpu.address_space<workgroup>>) {
    %id = arith.index_cast %tx : index to i32
    memref.store %id, %tile[%tx] : memref<100xi32, #gpu.address_space<workgroup>>
    gpu.barrier
    %opposite = arith.subi %c99, %tx : index
    %reversed = memref.load %tile[%opposite] : memref<100xi32, #gpu.address_space<workgroup>>
    %raw = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    %ring = memref.view %raw[%c0][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<100xi32, #gpu.address_space<workgroup>>
    memref.store %reversed, %ring[%tx] : memref<100xi32, #gpu.address_space<workgroup>>
    gpu.barrier
    %next = affine.apply affine_map<(i) -> ((i + 1) mod 100)>(%tx)
    %rotated = memref.load %ring[%next] : memref<100xi32, #gpu.address_space<workgroup>>
    memref.store %rotated, %out[%tx] : memref<100xi32>
    gpu.terminator
  }
  %all = vector.load %out[%c0] : memref<100xi32>, vector<4xi32>
  vector.print %all : vector<4xi32>
  return
}
