// A token that forks, two that join, and one that goes round a loop.
// Prints: ( 71, 71, 71, 71 )
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @add(%to: memref<4xi32>, %from: memref<4xi32>) kernel {
      %i = gpu.thread_id x
      %x = memref.load %to[%i] : memref<4xi32>
      %y = memref.load %from[%i] : memref<4xi32>
      %sum = arith.addi %x, %y : i32
      memref.store %sum, %to[%i] : memref<4xi32>
      gpu.return
    }
  }
  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %seven = arith.constant 7 : i32
    %nine = arith.constant 9 : i32
    %a, %t0 = gpu.alloc async () : memref<4xi32>
    %b, %t1 = gpu.alloc async [%t0] () : memref<4xi32>
    %left = gpu.memset async [%t1] %a, %seven : memref<4xi32>, i32
    %right = gpu.memset async [%t1] %b, %nine : memref<4xi32>, i32
    // b becomes 16, and a grows by that four times.
    %joined = gpu.launch_func async [%left, %right] @kernels::@add blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1)
        args(%b : memref<4xi32>, %a : memref<4xi32>)
    %looped = scf.for %i = %c0 to %c4 step %c1 iter_args(%before = %joined) -> !gpu.async.token {
      %after = gpu.launch_func async [%before] @kernels::@add blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1)
          args(%a : memref<4xi32>, %b : memref<4xi32>)
      scf.yield %after : !gpu.async.token
    }
    %result = memref.alloca() : memref<4xi32>
    %copied = gpu.memcpy async [%looped] %result, %a : memref<4xi32>, memref<4xi32>
    gpu.wait [%copied]
    %all = vector.load %result[%c0] : memref<4xi32>, vector<4xi32>
    vector.print %all : vector<4xi32>
    return
  }
}
