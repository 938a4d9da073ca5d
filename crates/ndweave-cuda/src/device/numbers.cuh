// The fifteen element types, and the conversions that define `cast`.
#pragma once

typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;

struct f16 {
    u16 bits;
};

struct bf16 {
    u16 bits;
};

template <class T> struct Complex {
    T re, im;
};

typedef Complex<f32> c64;
typedef Complex<f64> c128;

// All that a host compiler could not take. The stand-in driver has its own versions.
#ifdef __CUDACC__
#define DEVICE __device__ __forceinline__
// For long functions, which would take long to compile once per use.
#define OUTLINED __device__ __noinline__
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#if __CUDA_ARCH__ >= 700
#define ARGUMENT const __grid_constant__
#else
#define ARGUMENT const
#endif

DEVICE f32 f32_from_f16(u16 bits) {
    f32 x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
}

DEVICE u16 f16_from_f32(f32 x) {
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
}
#endif

template <class A, class B> constexpr bool same = false;
template <class A> constexpr bool same<A, A> = true;

template <bool FIRST, class A, class B> struct Either {
    typedef A Type;
};
template <class A, class B> struct Either<false, A, B> {
    typedef B Type;
};

template <class T> constexpr bool is_half = same<T, f16> || same<T, bf16>;
template <class T> constexpr bool is_float = same<T, f32> || same<T, f64>;
template <class T> constexpr bool is_complex = same<T, c64> || same<T, c128>;
template <class T>
constexpr bool is_signed = same<T, i8> || same<T, i16> || same<T, i32> || same<T, i64>;

// An unsigned type that holds the bits of `T`, and that C++ doesn't promote to a signed one.
template <class T> using Word = typename Either<sizeof(T) <= 4, u32, u64>::Type;

template <class T> constexpr Word<T> top_bit = Word<T>(1) << (8 * sizeof(T) - 1);

DEVICE u32 to_bits(f16 x) { return x.bits; }
DEVICE u32 to_bits(bf16 x) { return x.bits; }
DEVICE u32 to_bits(f32 x) { return __float_as_uint(x); }
DEVICE u64 to_bits(f64 x) { return __double_as_longlong(x); }
DEVICE f32 from_bits(u32 bits) { return __uint_as_float(bits); }
DEVICE f64 from_bits(u64 bits) { return __longlong_as_double(bits); }

DEVICE f64 infinity() { return from_bits(0x7ff0000000000000ull); }
DEVICE f64 not_a_number() { return from_bits(0x7ff8000000000000ull); }

template <class T> DEVICE T lesser(T a, T b) { return b < a ? b : a; }

// The value in the type that arithmetic on it is carried out in.
template <class T> DEVICE T widen(T x) { return x; }
DEVICE f32 widen(bf16 x) { return from_bits(to_bits(x) << 16); }
// The instruction drops the sign of a NaN.
DEVICE f32 widen(f16 x) { return from_bits(to_bits(f32_from_f16(x.bits)) | to_bits(x) >> 15 << 31); }

// Rounds to whichever neighbouring `f32` has its last bit set, unless `x` is exact. Rounding that to
// a half float gives the same result as rounding once.
template <class T> DEVICE f32 round_to_odd(T x) {
    if constexpr (same<T, f32> || sizeof(T) <= 2) {
        return x;
    } else if constexpr (same<T, f64>) {
        const f32 nearest = f32(x);
        return x != x ? nearest : from_bits((to_bits(nearest) - (fabs(nearest) > fabs(x))) | (nearest != x));
    } else {
        const bool negative = is_signed<T> && i64(x) < 0;
        u64 size = negative ? -u64(x) : u64(x);
        // Bits that an `f64` would round away leave their trace in the lowest that it keeps.
        if (size >> 53) size = (size >> 11 | (size % 2048 != 0)) << 11;
        return round_to_odd(negative ? -f64(size) : f64(size));
    }
}

// A float as an integer: the nearest end if it is out of range, and 0 for NaN.
template <class To, class From> DEVICE To saturate(From x) {
    constexpr Word<To> most = is_signed<To> ? top_bit<To> - 1 : 2 * top_bit<To> - 1;
    constexpr To least = is_signed<To> ? To(~most) : 0;
    return x != x ? 0 : x <= From(least) ? least : x >= From(most) ? To(most) : To(x);
}

template <class To, class From> DEVICE To cast(From x) {
    if constexpr (same<To, From>) {
        return x;
    } else if constexpr (is_half<From>) {
        return cast<To>(widen(x));
    } else if constexpr (is_complex<From>) {
        if constexpr (is_complex<To>) return {decltype(To::re)(x.re), decltype(To::re)(x.im)};
        else if constexpr (same<To, bool>) return x.re != 0 || x.im != 0;
        else return cast<To>(x.re);
    } else if constexpr (is_complex<To>) {
        return {decltype(To::re)(x), 0};
    } else if constexpr (same<To, f16>) {
        const f32 odd = round_to_odd(x);
        return {u16(f16_from_f32(odd) | to_bits(odd) >> 31 << 15)};
    } else if constexpr (same<To, bf16>) {
        const f32 odd = round_to_odd(x);
        const u32 bits = to_bits(odd), quiet = 1 << 22;
        return {u16((odd != odd ? bits | quiet : bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
    } else if constexpr (is_float<From> && !is_float<To> && !same<To, bool>) {
        return saturate<To>(x);
    } else {
        return To(x);
    }
}

// A kernel's arguments are whole 8-byte words, so the host can lay them out with no thought of padding.
template <class T> struct alignas(8) Given {
    T value;
};
