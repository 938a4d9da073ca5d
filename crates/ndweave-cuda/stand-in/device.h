// What NVRTC gives a kernel unasked, for a host compiler. It includes no system header, as that would
// double the time that a kernel takes to compile, and let the kernel use what NVRTC doesn't have.
#pragma once

#include "runtime.h"

static const Runtime* runtime;

#define threadIdx runtime->thread
#define blockIdx runtime->block
#define __global__
#define __launch_bounds__(threads)
// One block runs at a time.
#define __shared__ static

#define DEVICE inline
#define OUTLINED
#define UNROLLED
#define ROLLED
#define ARGUMENT const

inline void __syncthreads() { runtime->wait_for_block(); }

inline unsigned __shfl_xor_sync(unsigned members, unsigned word, int mask) {
    if (members != 0xffffffff || mask < 0 || mask > 31) __builtin_trap();
    return runtime->exchange_in_warp(word, mask);
}

inline unsigned atomicAdd(unsigned* total, unsigned x) { return (*total += x) - x; }
inline unsigned long long atomicAdd(unsigned long long* total, unsigned long long x) { return (*total += x) - x; }

inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }

inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }

// A card's conversions give one NaN for all.
inline float f32_from_f16(unsigned short bits) {
    const float x = __builtin_bit_cast(_Float16, bits);
    return x != x ? __uint_as_float(0x7fffffff) : x;
}
inline unsigned short f16_from_f32(float x) { return x != x ? 0x7fff : __builtin_bit_cast(unsigned short, _Float16(x)); }

#define UNARY(name) float name##f(float); double name(double);
#define BINARY(name) float name##f(float, float); double name(double, double);

extern "C" {
UNARY(fabs) UNARY(sqrt) UNARY(erf) UNARY(floor) UNARY(ceil) UNARY(rint) UNARY(trunc)
UNARY(cbrt) UNARY(erfc) UNARY(lgamma) UNARY(tgamma) UNARY(exp2) UNARY(exp10) UNARY(logb)
float ldexpf(float, int);
double ldexp(double, int);
UNARY(exp) UNARY(expm1) UNARY(log) UNARY(log1p) UNARY(log2) UNARY(log10)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
BINARY(atan2) BINARY(hypot) BINARY(copysign) BINARY(nextafter) BINARY(pow) BINARY(fmod) BINARY(fmin) BINARY(fmax)
float fmaf(float, float, float);
double fma(double, double, double);
void* memcpy(void*, const void*, unsigned long);
}

#undef UNARY
#undef BINARY
