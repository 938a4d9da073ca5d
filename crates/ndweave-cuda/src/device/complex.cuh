// The complex elementary functions, computed in double precision. They take the steps of those in
// `ndweave-cpu`'s `kernels/complex`, which gives the reasons and the sources.
#pragma once

#include "ops.cuh"

namespace wide {

constexpr f64 PI = 3.14159265358979323846, LN_2 = 0.693147180559945309417, LN_10 = 2.30258509299404568402;
constexpr f64 LARGEST = 0x1.fffffffffffffp1023;
// Beyond this exp(-x) is lost beside exp x.
constexpr f64 SATURATED = 22;

DEVICE f64 signum(f64 x) { return x != x ? x : op::copysign(1.0, x); }
DEVICE f64 larger_part(c128 z) { return ::fmax(op::abs(z.re), op::abs(z.im)); }
DEVICE c128 swapped(c128 z) { return {z.im, z.re}; }
DEVICE c128 cis(f64 angle) { return {op::cos(angle), op::sin(angle)}; }
DEVICE c128 undefined() { return {not_a_number(), not_a_number()}; }
DEVICE bool is_zero(c128 z) { return z.re == 0 && z.im == 0; }

// A power of 4 that moves `z` clear of both overflow and the subnormal numbers.
DEVICE f64 safe_scale(c128 z) {
    const f64 size = larger_part(z);
    return size > LARGEST / 4 ? 0.25 : size < 0x1p-970 ? 0x1p108 : 1;
}

DEVICE c128 direction(c128 z) {
    return {op::copysign(f64(op::isinf(z.re)), z.re), op::copysign(f64(op::isinf(z.im)), z.im)};
}

OUTLINED inline c128 divide(c128 a, c128 b) {
    if (is_zero(b)) return a / op::abs(b.re);
    const f64 scale_a = safe_scale(a), scale_b = safe_scale(b);
    const c128 x = a * scale_a, y = b * scale_b;
    c128 scaled;
    if (op::abs(y.re) >= op::abs(y.im)) {
        const f64 ratio = y.im / y.re;
        scaled = c128{x.re + x.im * ratio, x.im - x.re * ratio} / (y.re + y.im * ratio);
    } else {
        const f64 ratio = y.re / y.im;
        scaled = c128{x.re * ratio + x.im, x.im * ratio - x.re} / (y.im + y.re * ratio);
    }
    if (op::isnan(scaled.re) && op::isnan(scaled.im)) {
        if (op::isinf(a) && op::isfinite(b)) return direction(a) * op::conj(y) * infinity();
        if (op::isfinite(a) && op::isinf(b)) return x * op::conj(direction(b)) * 0.0;
    }
    return scaled * (scale_b / scale_a);
}

OUTLINED inline c128 sqrt(c128 z) {
    if (op::isinf(z.im)) return {infinity(), z.im};
    if (is_zero(z)) return {0, z.im};
    const f64 scale = safe_scale(z);
    const f64 larger = op::sqrt((op::abs(z.re * scale) + op::abs(z * scale)) / 2) / op::sqrt(scale);
    const f64 smaller = op::abs(z.im) / (2 * larger);
    return z.re >= 0 ? c128{larger, op::copysign(smaller, z.im)} : c128{smaller, op::copysign(larger, z.im)};
}

OUTLINED inline c128 sign(c128 z) {
    z = z * safe_scale(z);
    if (op::isnan(z)) return undefined();
    if (is_zero(z)) return {0, 0};
    if (op::isinf(z.re) && !op::isinf(z.im)) return {signum(z.re), 0};
    if (op::isinf(z.im) && !op::isinf(z.re)) return {0, signum(z.im)};
    return z / op::abs(z);
}

// `z` `factor` exp x. A small part of `z` can bring an exponential that overflows back into range.
OUTLINED inline c128 times_exp(c128 z, f64 x, f64 factor) {
    const f64 step = 709;
    ROLLED for (int round = 0; round < 2 && x > step; round++) {
        z = z * (op::exp(step) * factor);
        x -= step;
        factor = 1;
    }
    return z * (op::exp(x) * factor);
}

OUTLINED inline c128 exp(c128 z) {
    if (z.im == 0) return {op::exp(z.re), z.im};
    if (op::isinf(z.re) && !op::isfinite(z.im)) {
        return z.re < 0 ? c128{0, op::copysign(0.0, z.im)} : c128{infinity(), not_a_number()};
    }
    return times_exp(cis(z.im), z.re, 1);
}

OUTLINED inline c128 expm1(c128 z) {
    const auto [x, y] = z;
    if (y == 0) return {op::expm1(x) + 0.0, y};
    if (op::abs(x) < 1) return {op::expm1(x) * op::cos(y) - 2 * op::square(op::sin(y / 2)), op::exp(x) * op::sin(y)};
    return exp(z) - c128{1, 0};
}

OUTLINED inline c128 log(c128 z) {
    const f64 x = op::abs(z.re), y = op::abs(z.im), angle = op::atan2(z.im, z.re);
    const f64 larger = x < y ? y : x, smaller = x < y ? x : y;
    if (larger >= 0.5 && larger < 2) {
        const f64 a = larger * larger, b = smaller * smaller;
        const f64 dropped = multiply_add(larger, larger, -a) + multiply_add(smaller, smaller, -b);
        return {op::log1p((a - 1) + b + dropped) / 2, angle};
    }
    const f64 scale = safe_scale(z);
    return {op::log(op::abs(z * scale)) - op::round(op::log2(scale)) * LN_2, angle};
}

OUTLINED inline c128 log1p(c128 z) {
    const auto [x, y] = z;
    if (op::abs(x) < 0.5 && op::abs(y) < 0.5) return {op::log1p(x * (2 + x) + y * y) / 2, op::atan2(y, 1 + x)};
    return log({1 + x, y});
}

DEVICE c128 log2(c128 z) { return log(z) / f64(LN_2); }
DEVICE c128 log10(c128 z) { return log(z) / f64(LN_10); }

OUTLINED inline c128 pow(c128 a, c128 b) {
    if (is_zero(b)) return {1, 0};
    if (is_zero(a)) return b.re > 0 ? c128{0, 0} : undefined();
    if (b.im == 0 && op::abs(b.re) < 100 && b.re == op::trunc(b.re)) {
        const c128 power = op::raise(a, u64(op::abs(b.re)));
        if (b.re > 0 && (op::isfinite(power) || !op::isfinite(a))) return power;
        if (b.re < 0 && ((op::isfinite(power) && !is_zero(power)) || !op::isfinite(a))) return divide({1, 0}, power);
    }
    return exp(b.im == 0 ? log(a) * b.re : log(a) * b);
}

OUTLINED inline c128 sinh(c128 z) {
    const auto [x, y] = z;
    if (y == 0) return {op::sinh(x), y};
    if (!op::isfinite(y) && (x == 0 || op::isinf(x))) return {x == 0 ? x : infinity(), not_a_number()};
    if (op::abs(x) > SATURATED) {
        const c128 half = times_exp(cis(y), op::abs(x), 0.5);
        return {half.re * signum(x), half.im};
    }
    return {op::sinh(x) * op::cos(y), op::cosh(x) * op::sin(y)};
}

OUTLINED inline c128 cosh(c128 z) {
    const auto [x, y] = z;
    if (y == 0) return {op::cosh(x), op::isnan(x) ? y : y * signum(x)};
    if (!op::isfinite(y) && x == 0) return {not_a_number(), 0};
    if (!op::isfinite(y) && op::isinf(x)) return {infinity(), not_a_number()};
    if (op::abs(x) > SATURATED) {
        const c128 half = times_exp(cis(y), op::abs(x), 0.5);
        return {half.re, half.im * signum(x)};
    }
    return {op::cosh(x) * op::cos(y), op::sinh(x) * op::sin(y)};
}

OUTLINED inline c128 tanh(c128 z) {
    const auto [x, y] = z;
    if (y == 0) return {op::tanh(x), y};
    if (op::isinf(x)) return {signum(x), op::copysign(0.0, y)};
    if (!op::isfinite(y)) return {x == 0 ? x : not_a_number(), not_a_number()};
    if (op::abs(x) > SATURATED) {
        const f64 decay = op::exp(-op::abs(x));
        return {signum(x), 4 * op::sin(y) * op::cos(y) * decay * decay};
    }
    const f64 slope = op::tan(y), odd = op::sinh(x);
    const f64 secant_squared = 1 + slope * slope, even = op::sqrt(1 + odd * odd);
    return c128{secant_squared * even * odd, slope} / (1 + secant_squared * odd * odd);
}

DEVICE c128 sin(c128 z) { return swapped(sinh(swapped(z))); }
DEVICE c128 cos(c128 z) { return cosh({-z.im, z.re}); }
DEVICE c128 tan(c128 z) { return swapped(tanh(swapped(z))); }

DEVICE bool is_huge(c128 z) { return larger_part(z) > 1e100; }

OUTLINED inline c128 asin(c128 z) {
    const auto [x, y] = z;
    if (is_huge(z)) return {op::atan2(x, op::abs(y)), op::copysign(log(z).re + LN_2, y)};
    if (x == 0) return {x, op::asinh(y)};
    const c128 below = sqrt({1 - x, -y}), above = sqrt({1 + x, y});
    return {op::atan2(x, (below * above).re), op::asinh((op::conj(below) * above).im)};
}

OUTLINED inline c128 acos(c128 z) {
    const auto [x, y] = z;
    if (is_huge(z)) return {op::abs(op::atan2(y, x)), op::copysign(log(z).re + LN_2, -y)};
    if (x == 0) return {PI / 2, -op::asinh(y)};
    const c128 below = sqrt({1 - x, -y}), above = sqrt({1 + x, y});
    return {2 * op::atan2(below.re, above.re), op::asinh((op::conj(above) * below).im)};
}

OUTLINED inline c128 atanh(c128 z) {
    const f64 x = op::abs(z.re), y = z.im;
    c128 w;
    if (is_huge(z)) {
        const f64 half_norm = op::hypot(x / 2, y / 2);
        w.re = op::isinf(half_norm) ? 0 : x / half_norm / 4 / half_norm;
        w.im = op::isnan(y) || op::isnan(w.re) ? not_a_number() : op::copysign(PI / 2, y);
    } else if (x == 0) {
        w = {x, op::atan(y)};
    } else {
        const bool underflows = x == 1 && op::abs(y) < 1e-100;
        w.re = underflows ? (LN_2 - op::log(op::abs(y))) / 2 : op::log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
        w.im = op::atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2;
    }
    return {op::copysign(w.re, z.re), w.im};
}

DEVICE c128 atan(c128 z) { return swapped(atanh(swapped(z))); }
DEVICE c128 asinh(c128 z) { return swapped(asin(swapped(z))); }

DEVICE c128 acosh(c128 z) {
    const c128 angle = acos(z);
    return {op::abs(angle.im), op::copysign(angle.re, z.im)};
}

OUTLINED inline c128 sigmoid(c128 z) {
    const c128 upper = {z.re, op::abs(z.im)};
    const c128 decay = exp(z.re < 0 ? upper : -upper);
    const c128 w = divide(z.re < 0 ? decay : c128{1, 0}, {decay.re + 1, decay.im});
    return op::signbit(z.im) ? op::conj(w) : w;
}

DEVICE c128 sigmoid_derivative(c128 z) { return op::square(divide({0.5, 0}, cosh(z / 2.0))); }

constexpr int ERF_TERMS = 28;

DEVICE f64 sinc(f64 angle) { return angle == 0 ? 1 : op::sin(angle) / angle; }

DEVICE c128 erf_near(f64 x, f64 y) {
    const c128 turn = cis(2 * x * y);
    c128 sum = {0, 0};
    ROLLED for (f64 n = ERF_TERMS; n > 0; n--) {
        const f64 even = 2 * x * op::cosh(n * y), odd = n * op::sinh(n * y);
        const f64 weight = op::exp(-n * n / 4) / (n * n + 4 * x * x);
        sum = sum + c128{2 * x - even * turn.re + odd * turn.im, even * turn.im + odd * turn.re} * weight;
    }
    const c128 first = c128{sinc(x * y) * op::sin(x * y), sinc(2 * x * y)} * y / f64(PI);
    const c128 w = (first + sum * (2 / PI)) * op::exp(-x * x);
    return {w.re + op::erf(x), w.im};
}

DEVICE c128 erf_far(f64 x, f64 y) {
    const f64 growth = x == y ? 0 : (y - x) * (y + x), inverse_root_of_pi = 0.564189583547756286948;
    const c128 one = {1, 0};
    if (growth < -746) return one;
    const c128 inverse = divide(one, {x, y});
    c128 series = {0, 0};
    ROLLED for (f64 n = ERF_TERMS; n > 0; n--) series = one - series * inverse * inverse * (n - 0.5);
    const c128 turn = cis(-::fmin(2 * x * y, LARGEST));
    const c128 complement = times_exp(turn * (series * inverse), growth, inverse_root_of_pi);
    return growth > 45 ? -complement : one - complement;
}

OUTLINED inline c128 erf(c128 z) {
    const f64 x = op::abs(z.re), y = op::abs(z.im);
    const c128 w = y == 0                           ? c128{op::erf(x), 0}
                   : x == 0 && y > 27               ? c128{0, infinity()}
                   : op::isnan(z) || op::isinf(y)   ? undefined()
                   : op::hypot(x, y) < 7            ? erf_near(x, y)
                                                    : erf_far(x, y);
    return {(x == 0 ? 0 : w.re) * op::copysign(1.0, z.re), w.im * op::copysign(1.0, z.im)};
}

} // namespace wide

namespace op {

#define UNARY(name) \
    template <class T> DEVICE Complex<T> name(Complex<T> a) { return cast<Complex<T>>(wide::name(cast<c128>(a))); }
#define BINARY(name)                                                        \
    template <class T> DEVICE Complex<T> name(Complex<T> a, Complex<T> b) { \
        return cast<Complex<T>>(wide::name(cast<c128>(a), cast<c128>(b)));  \
    }

BINARY(divide) BINARY(pow) UNARY(sqrt) UNARY(sign) UNARY(erf) UNARY(sigmoid) UNARY(sigmoid_derivative)
UNARY(exp) UNARY(expm1) UNARY(log) UNARY(log1p) UNARY(log2) UNARY(log10)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)

#undef UNARY
#undef BINARY

} // namespace op
