// Adds two vectors in the device's memory.
// Prints: [11,  22,  33,  44,  55,  66]
memref.global "private" constant @ones : memref<6xf32> = dense<[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]>
memref.global "private" constant @tens : memref<6xf32> = dense<[10.0, 20.0, 30.0, 40.0, 50.0, 60.0]>

func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %ones = memref.get_global @ones : memref<6xf32>
  %tens = memref.get_global @tens : memref<6xf32>
  %a = gpu.alloc() : memref<6xf32>
  %b = gpu.alloc() : memref<6xf32>
  gpu.memcpy %a, %ones : memref<6xf32>, memref<6xf32>
  gpu.memcpy %b, %tens : memref<6xf32>, memref<6xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    %x = memref.load %a[%i] : memref<6xf32>
    %y = memref.load %b[%i] : memref<6xf32>
    %sum = arith.addf %x, %y : f32
    memref.store %sum, %a[%i] : memref<6xf32>
    gpu.terminator
  }
  %result = memref.alloca() : memref<6xf32>
  gpu.memcpy %result, %a : memref<6xf32>, memref<6xf32>
  gpu.dealloc %a : memref<6xf32>
  gpu.dealloc %b : memref<6xf32>
  %any = memref.cast %result : memref<6xf32> to memref<*xf32>
  call @printMemrefF32(%any) : (memref<*xf32>) -> ()
  return
}

func.func private @printMemrefF32(memref<*xf32>)
