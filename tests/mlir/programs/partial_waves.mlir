// A block of 21 does not fill its wave. The work-items hold 5 to 25, and the last one shows: their
// minimum as f16; the sum, as i8, of its cluster of 8; the sum of every other lane of that; and both
// maxima of a vector that holds the value and its negation.
// Prints: ( 5, 115, 69, 25, -5 )
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  %c21 = arith.constant 21 : index
  %out = gpu.alloc host_shared () : memref<5xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c21, %sy = %c1, %sz = %c1) {
    %id = arith.index_cast %tx : index to i32
    %five = arith.constant 5 : i32
    %zero = arith.constant 0 : i32
    %value = arith.addi %id, %five : i32

    %half = arith.sitofp %value : i32 to f16
    %least_half = gpu.subgroup_reduce minnumf %half : (f16) -> f16
    %least = arith.fptosi %least_half : f16 to i32
    %byte = arith.trunci %value : i32 to i8
    %sum_byte = gpu.subgroup_reduce add %byte cluster(size = 8) : (i8) -> i8
    %sum = arith.extsi %sum_byte : i8 to i32
    %strided = gpu.subgroup_reduce add %value cluster(size = 4, stride = 2) : (i32) -> i32
    %negated = arith.subi %zero, %value : i32
    %pair = vector.from_elements %value, %negated : vector<2xi32>
    %most = gpu.subgroup_reduce maxsi %pair : (vector<2xi32>) -> vector<2xi32>
    %first = vector.extract %most[0] : i32 from vector<2xi32>
    %second = vector.extract %most[1] : i32 from vector<2xi32>

    %is_last = arith.cmpi eq, %tx, %c20 : index
    scf.if %is_last {
      %all = vector.from_elements %least, %sum, %strided, %first, %second : vector<5xi32>
      vector.store %all, %out[%c0] : memref<5xi32>, vector<5xi32>
    }
    gpu.terminator
  }
  %all = vector.load %out[%c0] : memref<5xi32>, vector<5xi32>
  vector.print %all : vector<5xi32>
  return
}
