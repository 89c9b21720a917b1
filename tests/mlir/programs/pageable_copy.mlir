// A copy into ordinary memory has ended when it returns, though the kernel before it is slow.
// Prints: 7
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %turns = arith.constant 20000 : index
  %zero = arith.constant 0 : i32
  %seven = arith.constant 7 : i32
  %host = memref.alloca() : memref<1xi32>
  memref.store %zero, %host[%c0] : memref<1xi32>
  %started = gpu.wait async
  %device, %made = gpu.alloc async [%started] () : memref<1xi32>
  %cleared = gpu.memset async [%made] %device, %zero : memref<1xi32>, i32
  %ran = gpu.launch async [%cleared] blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                                     threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.for %turn = %c0 to %turns step %c1 {
      %old = memref.atomic_rmw maxs %seven, %device[%c0] : (i32, memref<1xi32>) -> i32
    }
    gpu.terminator
  }
  %copied = gpu.memcpy async [%ran] %host, %device : memref<1xi32>, memref<1xi32>
  %seen = memref.load %host[%c0] : memref<1xi32>
  vector.print %seen : i32
  gpu.wait [%copied]
  return
}
