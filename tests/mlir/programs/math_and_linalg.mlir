// The math libraries of device and host, linalg in a kernel, and linalg on tensors on the host.
// Prints: ( 0.841471, 0.761594, 0.842701, 2.71828 )
// Prints: 0.842701
// Prints: ( 22, 28 )
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1.0 : f64
  %zero = arith.constant 0.0 : f64
  %out = gpu.alloc host_shared () : memref<4xf64>
  memref.store %one, %out[%c0] : memref<4xf64>

  %ones = arith.constant dense<[[0.5, 1.0], [1.5, 2.0], [2.5, 3.0]]> : tensor<3x2xf64>
  %doubled = linalg.add ins(%ones, %ones : tensor<3x2xf64>, tensor<3x2xf64>) outs(%ones : tensor<3x2xf64>) -> tensor<3x2xf64>
  %matrix = gpu.alloc host_shared () : memref<3x2xf64>
  bufferization.materialize_in_destination %doubled in writable %matrix : (tensor<3x2xf64>, memref<3x2xf64>) -> ()
  %row = gpu.alloc host_shared () : memref<3xf64>
  %counting = arith.constant dense<[1.0, 2.0, 3.0]> : vector<3xf64>
  vector.store %counting, %row[%c0] : memref<3xf64>, vector<3xf64>
  %product = gpu.alloc host_shared () : memref<2xf64>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %x = memref.load %out[%c0] : memref<4xf64>
    %sin = math.sin %x : f64
    memref.store %sin, %out[%c0] : memref<4xf64>
    %tanh = math.tanh %x : f64
    memref.store %tanh, %out[%c1] : memref<4xf64>
    %erf = math.erf %x : f64
    memref.store %erf, %out[%c2] : memref<4xf64>
    %exp = math.exp %x : f64
    memref.store %exp, %out[%c3] : memref<4xf64>
    linalg.fill ins(%zero : f64) outs(%product : memref<2xf64>)
    linalg.vecmat ins(%row, %matrix : memref<3xf64>, memref<3x2xf64>) outs(%product : memref<2xf64>)
    gpu.terminator
  }
  %all = vector.load %out[%c0] : memref<4xf64>, vector<4xf64>
  vector.print %all : vector<4xf64>
  %x = memref.load %row[%c0] : memref<3xf64>
  %on_host = math.erf %x : f64
  vector.print %on_host : f64
  %both = vector.load %product[%c0] : memref<2xf64>, vector<2xf64>
  vector.print %both : vector<2xf64>
  return
}
