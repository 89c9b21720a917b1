// Prints: 7 halves are 3.50, and 2^40 is 1099511627776: 100%
func.func @main() {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    %id = arith.index_cast %tx : index to i32
    %seven = arith.constant 7 : i32
    %is_seventh = arith.cmpi eq, %id, %seven : i32
    scf.if %is_seventh {
      %real = arith.sitofp %id : i32 to f32
      %two = arith.constant 2.0 : f32
      %half = arith.divf %real, %two : f32
      %large = arith.constant 1099511627776 : i64
      gpu.printf "%d halves are %.2f, and 2^40 is %lld: 100%%\n", %id, %half, %large : i32, f32, i64
    }
    gpu.terminator
  }
  return
}
