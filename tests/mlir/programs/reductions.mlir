// Blocks of 150, 77 and 13 leave the last wave short, whether a wave has 32 lanes or 64. Each line
// gives what the last work-item gets for: the sum of all ids, their maximum, and the sum of the ids
// in its own wave, less what the host expects for that size of wave.
// Prints: ( 11175, 149, 0 )
// Prints: ( 2926, 76, 0 )
// Prints: ( 78, 12, 0 )
func.func private @reduce(%count: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %out = gpu.alloc host_shared () : memref<3xi64>
  %wave = gpu.alloc host_shared () : memref<index>
  %last = arith.subi %count, %c1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %count, %sy = %c1, %sz = %c1) {
    %id = arith.index_cast %tx : index to i64
    %real = arith.sitofp %id : i64 to f32
    %sum = gpu.all_reduce add %id uniform {} : (i64) -> i64
    %most_real = gpu.all_reduce maximumf %real uniform {} : (f32) -> f32
    %most = arith.fptosi %most_real : f32 to i64
    %own = gpu.subgroup_reduce add %id : (i64) -> i64
    %size = gpu.subgroup_size : index
    %is_last = arith.cmpi eq, %tx, %last : index
    scf.if %is_last {
      memref.store %sum, %out[%c0] : memref<3xi64>
      memref.store %most, %out[%c1] : memref<3xi64>
      memref.store %own, %out[%c2] : memref<3xi64>
      memref.store %size, %wave[] : memref<index>
    }
    gpu.terminator
  }
  %size = memref.load %wave[] : memref<index>
  %lane = arith.remui %last, %size : index
  %first = arith.subi %last, %lane : index
  scf.for %i = %first to %count step %c1 {
    %id = arith.index_cast %i : index to i64
    %old = memref.load %out[%c2] : memref<3xi64>
    %new = arith.subi %old, %id : i64
    memref.store %new, %out[%c2] : memref<3xi64>
  }
  %all = vector.load %out[%c0] : memref<3xi64>, vector<3xi64>
  vector.print %all : vector<3xi64>
  return
}

func.func @main() {
  %c13 = arith.constant 13 : index
  %c77 = arith.constant 77 : index
  %c150 = arith.constant 150 : index
  call @reduce(%c150) : (index) -> ()
  call @reduce(%c77) : (index) -> ()
  call @reduce(%c13) : (index) -> ()
  return
}
