// One function for each row of the op table, under the row's name. Half floats arrive as `f32`.
// The complex elementary functions are in `complex.cuh`.
#pragma once

#include "numbers.cuh"

template <class T> DEVICE Complex<T> operator-(Complex<T> a) { return {-a.re, -a.im}; }
template <class T> DEVICE Complex<T> operator+(Complex<T> a, Complex<T> b) { return {a.re + b.re, a.im + b.im}; }
template <class T> DEVICE Complex<T> operator-(Complex<T> a, Complex<T> b) { return {a.re - b.re, a.im - b.im}; }
template <class T> DEVICE Complex<T> operator*(Complex<T> a, T b) { return {a.re * b, a.im * b}; }
template <class T> DEVICE Complex<T> operator/(Complex<T> a, T b) { return {a.re / b, a.im / b}; }
template <class T> DEVICE Complex<T> operator*(Complex<T> a, Complex<T> b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// By real part, then imaginary part. All but `!=` are false if any part is NaN.
template <class T> DEVICE bool operator==(Complex<T> a, Complex<T> b) { return a.re == b.re && a.im == b.im; }
template <class T> DEVICE bool operator!=(Complex<T> a, Complex<T> b) { return !(a == b); }
template <class T> DEVICE bool operator<(Complex<T> a, Complex<T> b) {
    return (a.re < b.re && a.im == a.im && b.im == b.im) || (a.re == b.re && a.im < b.im);
}

// `T` itself, or for an integer the unsigned type in which it wraps.
template <class T> using Wrapping = typename Either<is_float<T> || is_complex<T>, T, Word<T>>::Type;

namespace op {

// Functions that CUDA's own library has, in both precisions.
#define UNARY(name, function)                        \
    DEVICE f32 name(f32 a) { return ::function##f(a); } \
    DEVICE f64 name(f64 a) { return ::function(a); }
#define BINARY(name)                                       \
    DEVICE f32 name(f32 a, f32 b) { return ::name##f(a, b); } \
    DEVICE f64 name(f64 a, f64 b) { return ::name(a, b); }
#define ROUNDING(name, function)                            \
    UNARY(name, function)                                   \
    template <class T> DEVICE T name(T a) { return a; }     \
    template <class T> DEVICE Complex<T> name(Complex<T> a) { return {name(a.re), name(a.im)}; }

UNARY(abs, fabs) UNARY(sqrt, sqrt) UNARY(erf, erf)
UNARY(cbrt, cbrt) UNARY(erfc, erfc) UNARY(lgamma, lgamma)
UNARY(exp, exp) UNARY(expm1, expm1)
UNARY(log, log) UNARY(log1p, log1p) UNARY(log2, log2) UNARY(log10, log10)
UNARY(sin, sin) UNARY(cos, cos) UNARY(tan, tan) UNARY(asin, asin) UNARY(acos, acos) UNARY(atan, atan)
UNARY(sinh, sinh) UNARY(cosh, cosh) UNARY(tanh, tanh) UNARY(asinh, asinh) UNARY(acosh, acosh) UNARY(atanh, atanh)
BINARY(atan2) BINARY(hypot) BINARY(copysign) BINARY(nextafter)
ROUNDING(floor, floor) ROUNDING(ceil, ceil) ROUNDING(round, rint) ROUNDING(trunc, trunc)

#undef UNARY
#undef BINARY
#undef ROUNDING

template <class T> DEVICE bool equal(T a, T b) { return a == b; }
template <class T> DEVICE bool not_equal(T a, T b) { return a != b; }
template <class T> DEVICE bool less(T a, T b) { return a < b; }
template <class T> DEVICE bool less_equal(T a, T b) { return a < b || a == b; }
template <class T> DEVICE bool greater(T a, T b) { return b < a; }
template <class T> DEVICE bool greater_equal(T a, T b) { return less_equal(b, a); }
template <class T> DEVICE T select(bool condition, T a, T b) { return condition ? a : b; }

template <class T> DEVICE bool isnan(T a) { return a != a; }

template <class T> DEVICE bool isinf(T a) {
    if constexpr (is_complex<T>) return op::isinf(a.re) || op::isinf(a.im);
    else if constexpr (is_float<T>) return op::abs(a) == T(infinity());
    else return false;
}

template <class T> DEVICE bool isfinite(T a) { return !op::isnan(a) && !op::isinf(a); }

template <class T> DEVICE bool signbit(T a) {
    if constexpr (is_complex<T>) return op::signbit(a.re);
    else if constexpr (is_float<T>) return to_bits(a) >= top_bit<T>;
    else return is_signed<T> && i64(a) < 0;
}

template <class T> DEVICE T add(T a, T b) { return T(Wrapping<T>(a) + Wrapping<T>(b)); }
template <class T> DEVICE T subtract(T a, T b) { return T(Wrapping<T>(a) - Wrapping<T>(b)); }
template <class T> DEVICE T multiply(T a, T b) { return T(Wrapping<T>(a) * Wrapping<T>(b)); }
template <class T> DEVICE T divide(T a, T b) { return a / b; }
template <class T> DEVICE T negative(T a) { return T(-Wrapping<T>(a)); }
template <class T> DEVICE T square(T a) { return multiply(a, a); }

template <class T> DEVICE T abs(T a) { return op::signbit(a) ? negative(a) : a; }
template <class T> DEVICE T abs(Complex<T> a) { return op::hypot(a.re, a.im); }

// NaN if either is. Of two real zeros they give `b`, and of two complex ones `a`.
template <class T> DEVICE T maximum(T a, T b) { return b < a || (is_complex<T> && a == b) || a != a ? a : b; }
template <class T> DEVICE T minimum(T a, T b) { return a < b || (is_complex<T> && a == b) || a != a ? a : b; }

template <class T> DEVICE T sign(T a) { return a != a ? a : a == 0 ? T(0) : op::signbit(a) ? T(-1) : T(1); }

template <class T> DEVICE Complex<T> complex(T re, T im) { return {re, im}; }
template <class T> DEVICE T real(T a) { return a; }
template <class T> DEVICE T real(Complex<T> a) { return a.re; }
template <class T> DEVICE T imag(T) { return 0; }
template <class T> DEVICE T imag(Complex<T> a) { return a.im; }
template <class T> DEVICE T conj(T a) { return a; }
template <class T> DEVICE Complex<T> conj(Complex<T> a) { return {a.re, -a.im}; }

template <class T> DEVICE T bitwise_and(T a, T b) { return a & b; }
template <class T> DEVICE T bitwise_or(T a, T b) { return a | b; }
template <class T> DEVICE T bitwise_xor(T a, T b) { return a ^ b; }
template <class T> DEVICE T bitwise_invert(T a) { return ~a; }
DEVICE bool bitwise_invert(bool a) { return !a; }

template <class T> DEVICE T bitwise_left_shift(T a, T b) {
    return Word<T>(b) < 8 * sizeof(T) ? T(Word<T>(a) << b) : T(0);
}

template <class T> DEVICE T bitwise_right_shift(T a, T b) {
    return Word<T>(b) < 8 * sizeof(T) ? T(a >> b) : op::signbit(a) ? T(-1) : T(0);
}

template <class T> DEVICE T gcd(T a, T b) {
    u64 x = op::signbit(a) ? 0 - u64(a) : u64(a), y = op::signbit(b) ? 0 - u64(b) : u64(b);
    while (y != 0) {
        const u64 rest = x % y;
        x = y, y = rest;
    }
    return T(x);
}

// No float needs a greater exponent than these, and NaN counts as 0.
template <class T> DEVICE int exponent_from(T b) { return b > 4096 ? 4096 : b < -4096 ? -4096 : b == b ? int(b) : 0; }
DEVICE f32 ldexp(f32 a, f32 b) { return ::ldexpf(a, exponent_from(b)); }
DEVICE f64 ldexp(f64 a, f64 b) { return ::ldexp(a, exponent_from(b)); }

template <class T> struct Division {
    T quotient, remainder;
};

// The quotient comes from the exact remainder, since `a / b` may round up to a whole number.
OUTLINED inline Division<f64> divide_floats(f64 a, f64 b) {
    f64 rest = ::fmod(a, b);
    if (b == 0) return {a / b, rest};
    f64 quotient = (a - rest) / b;
    if (rest == 0) {
        rest = op::copysign(0.0, b);
    } else if ((rest < 0) != (b < 0)) {
        quotient -= 1;
        rest += b;
    }
    if (op::isinf(a) || op::isinf(b)) return {a / b, rest};
    if (quotient == 0) return {op::copysign(0.0, a / b), rest};
    const f64 whole = op::floor(quotient);
    return {quotient - whole > 0.5 ? whole + 1 : whole, rest};
}

template <class T> DEVICE Division<T> divide_down(T a, T b) {
    if constexpr (is_float<T>) {
        const Division<f64> wide = divide_floats(a, b);
        return {T(wide.quotient), T(wide.remainder)};
    } else {
        if (b == 0) return {0, 0};
        if (is_signed<T> && b == T(-1)) return {negative(a), 0};
        const T quotient = a / b, rest = a % b;
        if (rest != 0 && op::signbit(rest) != op::signbit(b)) return {T(quotient - 1), T(rest + b)};
        return {quotient, rest};
    }
}

template <class T> DEVICE T floor_divide(T a, T b) { return divide_down(a, b).quotient; }
template <class T> DEVICE T remainder(T a, T b) { return divide_down(a, b).remainder; }

// `base` to a power of at least 1, by squaring.
template <class T> DEVICE T raise(T base, u64 exponent) {
    ROLLED for (; exponent % 2 == 0; exponent /= 2) base = square(base);
    T power = base;
    ROLLED while (exponent /= 2) {
        base = square(base);
        if (exponent % 2) power = multiply(power, base);
    }
    return power;
}

template <class T> DEVICE T pow(T a, T b) {
    if constexpr (is_float<T>) {
        // CUDA's function can miss a whole number. These products are rounded once, or not at all.
        if (b == 2) return a * a;
        if (b >= 1 && b <= 64 && b == op::trunc(b) && a == op::trunc(a)) {
            const T power = raise(a, u64(b));
            if (op::abs(power) < T(same<T, f32> ? 0x1p24 : 0x1p53)) return power;
        }
        if constexpr (same<T, f32>) return ::powf(a, b);
        else return ::pow(a, b);
    } else {
        if (op::signbit(b)) return op::abs(a) != 1 ? T(0) : b % 2 ? a : T(1);
        return b == 0 ? T(1) : raise(a, u64(b));
    }
}

template <class T> DEVICE T logaddexp(T a, T b) {
    if (a == b) return a + T(0.693147180559945309417);
    const T high = a > b ? a : b, low = a > b ? b : a, gap = low - high;
    // The exponential magnifies what rounding dropped from the gap.
    const T dropped = op::abs(high) > op::abs(low) ? low - (gap + high) : (low - gap) - high;
    const T ratio = op::exp(gap);
    return high + op::log1p(ratio > 0 ? ratio + ratio * dropped : ratio);
}

template <class T> DEVICE T sigmoid(T a) {
    const T decay = op::exp(-op::abs(a));
    return (a < 0 ? decay : T(1)) / (1 + decay);
}

template <class T> DEVICE T sigmoid_derivative(T a) {
    const T decay = op::exp(-op::abs(a));
    return decay / (1 + decay * (2 + decay));
}

} // namespace op

// `sum + a * b`, rounded once. Only products use it: no two operations of a program are contracted.
DEVICE f32 multiply_add(f32 a, f32 b, f32 sum) { return fmaf(a, b, sum); }
DEVICE f64 multiply_add(f64 a, f64 b, f64 sum) { return fma(a, b, sum); }
template <class T> DEVICE T multiply_add(T a, T b, T sum) { return sum + a * b; }
