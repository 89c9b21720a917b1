// Transfers past the end, a transposing one, a contraction and a reduction of one dimension.
// Prints: ( ( 8, 13, -1 ), ( 17, 26, -1 ), ( 3, -1, -1 ) )
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %m = gpu.alloc host_shared () : memref<3x3xf32>
  %pad = arith.constant -1.0 : f32
  %start = arith.constant dense<[[1.0, 2.0, -1.0], [3.0, 4.0, -1.0], [0.0, 0.0, -1.0]]> : vector<3x3xf32>
  vector.transfer_write %start, %m[%c0, %c0] : vector<3x3xf32>, memref<3x3xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %a = vector.transfer_read %m[%c0, %c0], %pad : memref<3x3xf32>, vector<2x2xf32>
    %turned = vector.transfer_read %m[%c0, %c0], %pad {permutation_map = affine_map<(i, j) -> (j, i)>}
        : memref<3x3xf32>, vector<2x2xf32>
    // ((1, 2), (3, 4)) squared is ((7, 10), (15, 22)), and turned it is ((1, 3), (2, 4)).
    %square = vector.contract {
        indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
        iterator_types = ["parallel", "parallel", "reduction"]} %a, %a, %turned
        : vector<2x2xf32>, vector<2x2xf32> into vector<2x2xf32>
    // The rows are (4, -1, pad) and (0, -1, pad).
    %edge = vector.transfer_read %m[%c1, %c1], %pad : memref<3x3xf32>, vector<2x3xf32>
    %ones = arith.constant dense<1.0> : vector<2xf32>
    %sums = vector.multi_reduction <add>, %edge, %ones [1] : vector<2x3xf32> to vector<2xf32>
    vector.transfer_write %square, %m[%c0, %c0] : vector<2x2xf32>, memref<3x3xf32>
    vector.transfer_write %sums, %m[%c2, %c0] : vector<2xf32>, memref<3x3xf32>
    gpu.terminator
  }
  %all = vector.transfer_read %m[%c0, %c0], %pad : memref<3x3xf32>, vector<3x3xf32>
  vector.print %all : vector<3x3xf32>
  return
}
