// Two ready modules with the same names in them, on registered memory, with a block size that is
// known only at run time and is above MLIR's default limit.
// Prints: 24
// Prints: 5
module attributes {gpu.container_module} {
  gpu.module @adds {
    func.func @step(%x: i32) -> i32 {
      %three = arith.constant 3 : i32
      %y = arith.addi %x, %three : i32
      return %y : i32
    }
    gpu.func @apply(%values: memref<?xi32>) kernel {
      %i = gpu.thread_id x
      %x = memref.load %values[%i] : memref<?xi32>
      %y = func.call @step(%x) : (i32) -> i32
      memref.store %y, %values[%i] : memref<?xi32>
      gpu.return
    }
  }
  gpu.module @multiplies {
    func.func @step(%x: i32) -> i32 {
      %three = arith.constant 3 : i32
      %y = arith.muli %x, %three : i32
      return %y : i32
    }
    gpu.func @apply(%values: memref<?xi32>) kernel {
      %i = gpu.thread_id x
      %x = memref.load %values[%i] : memref<?xi32>
      %y = func.call @step(%x) : (i32) -> i32
      memref.store %y, %values[%i] : memref<?xi32>
      gpu.return
    }
  }
  func.func private @run(%count: index) {
    %c1 = arith.constant 1 : index
    %size = arith.addi %count, %c1 : index
    %values = memref.alloc(%size) : memref<?xi32>
    %five = arith.constant 5 : i32
    linalg.fill ins(%five : i32) outs(%values : memref<?xi32>)
    %any = memref.cast %values : memref<?xi32> to memref<*xi32>
    gpu.host_register %any : memref<*xi32>
    gpu.launch_func @adds::@apply blocks in (%c1, %c1, %c1) threads in (%count, %c1, %c1) args(%values : memref<?xi32>)
    gpu.launch_func @multiplies::@apply blocks in (%c1, %c1, %c1) threads in (%count, %c1, %c1) args(%values : memref<?xi32>)
    %last = arith.subi %count, %c1 : index
    %inside = memref.load %values[%last] : memref<?xi32>
    %outside = memref.load %values[%count] : memref<?xi32>
    vector.print %inside : i32
    vector.print %outside : i32
    gpu.host_unregister %any : memref<*xi32>
    memref.dealloc %values : memref<?xi32>
    return
  }
  func.func @main() {
    %count = arith.constant 700 : index
    call @run(%count) : (index) -> ()
    return
  }
}
