// The kernels of kernels.cl as native code, over vectors of 32.
#pragma once

#include <cstdint>
#include <span>

using ByHand = void (*)(const float* a, const float* b, std::span<std::uint32_t> c,
                        std::uint32_t n);

void saxpy(const float* a, const float* b, std::span<std::uint32_t> c, std::uint32_t n);
void matmul(const float* a, const float* b, std::span<std::uint32_t> c, std::uint32_t n);
void xorshift(const float* a, const float* b, std::span<std::uint32_t> c, std::uint32_t n);
