// The common ones of MLIR's runner utilities, made from the templates in its header. Its own
// libraries load all of LLVM, which takes longer than a small program runs.
#include <mlir/ExecutionEngine/RunnerUtils.h>

#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstring>

namespace {

template <class T>
void print_memref(std::int64_t rank, void* descriptor) {
  UnrankedMemRefType<T> memref{rank, descriptor};
  impl::printMemRef(memref);
}

template <class T>
std::int64_t verify_memref(std::int64_t rank, void* actual, void* expected) {
  UnrankedMemRefType<T> one{rank, actual};
  UnrankedMemRefType<T> other{rank, expected};
  return impl::verifyMemRef(one, other);
}

void copy_elements(const DynamicMemRefType<char>& from, const DynamicMemRefType<char>& to,
                   std::int64_t element_bytes, std::int64_t axis, std::int64_t from_at,
                   std::int64_t to_at) {
  if (axis == from.rank) {
    std::memcpy(to.data + to_at * element_bytes, from.data + from_at * element_bytes,
                element_bytes);
    return;
  }
  for (std::int64_t index = 0; index < from.sizes[axis]; ++index)
    copy_elements(from, to, element_bytes, axis + 1, from_at + index * from.strides[axis],
                  to_at + index * to.strides[axis]);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)
#define MEMREF_FUNCTIONS(suffix, T)                                                            \
  void printMemref##suffix(std::int64_t rank, void* memref) { print_memref<T>(rank, memref); } \
  void _mlir_ciface_printMemref##suffix(UnrankedMemRefType<T>* memref) {                       \
    impl::printMemRef(*memref);                                                                \
  }                                                                                            \
  std::int64_t verifyMemRef##suffix(std::int64_t rank, void* actual, void* expected) {         \
    return verify_memref<T>(rank, actual, expected);                                           \
  }

extern "C" {
MEMREF_FUNCTIONS(F32, float)
MEMREF_FUNCTIONS(F64, double)
MEMREF_FUNCTIONS(I32, std::int32_t)
MEMREF_FUNCTIONS(I64, std::int64_t)
MEMREF_FUNCTIONS(Ind, impl::index_type)

// For vector.print.
void printI64(std::int64_t value) { std::printf("%" PRId64, value); }
void printU64(std::uint64_t value) { std::printf("%" PRIu64, value); }
void printF32(float value) { std::printf("%g", value); }
void printF64(double value) { std::printf("%g", value); }
void printString(const char* text) { std::fputs(text, stdout); }
void printOpen() { printString("( "); }
void printClose() { printString(" )"); }
void printComma() { printString(", "); }
void printNewline() { printString("\n"); }

void memrefCopy(std::int64_t element_bytes, UnrankedMemRefType<char>* from,
                UnrankedMemRefType<char>* to) {
  const DynamicMemRefType<char> source(*from);
  const DynamicMemRefType<char> destination(*to);
  copy_elements(source, destination, element_bytes, 0, source.offset, destination.offset);
}

double rtclock() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)
