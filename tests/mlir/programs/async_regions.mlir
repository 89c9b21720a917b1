// The async dialect: a value that two tasks use side by side, and a group that waits for both.
// Prints: ( 5, 6 )
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %out = gpu.alloc host_shared () : memref<2xindex>
  %made, %base = async.execute -> !async.value<index> {
    %five = arith.constant 5 : index
    async.yield %five : index
  }
  %group = async.create_group %c2 : !async.group
  scf.for %i = %c0 to %c2 step %c1 {
    %done = async.execute [%made] (%base as %first : !async.value<index>) {
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                 threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
        %sum = arith.addi %first, %i : index
        memref.store %sum, %out[%i] : memref<2xindex>
        gpu.terminator
      }
      async.yield
    }
    %number = async.add_to_group %done, %group : !async.token
  }
  async.await_all %group
  %all = vector.load %out[%c0] : memref<2xindex>, vector<2xindex>
  vector.print %all : vector<2xindex>
  return
}
