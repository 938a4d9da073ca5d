// How each reduction combines two partial results. The arithmetic is the CPU's, step for step.
//
// A fold has `single` for one item, `merge` for two partial results of so many items each, `push` for
// one more item after so many, and `finish`, which is given the reduction's divisor.
#pragma once

#include "ops.cuh"

// A fold whose partial result is one item.
template <class T, class Fold> struct Plain {
    typedef T Partial;

    static DEVICE T single(T item, Index) { return item; }
    static DEVICE T merge(T a, T b, Index, Index) { return Fold::combine(a, b); }
    static DEVICE T push(T a, T item, Index, Index) { return Fold::combine(a, item); }
    static DEVICE T finish(T total, f64) { return total; }
};

template <class T> struct Sum : Plain<T, Sum<T>> {
    static DEVICE T combine(T a, T b) { return op::add(a, b); }
    // A sum starts from +0, so it is never -0.
    static DEVICE T finish(T total, f64) { return op::add(total, T{}); }
};

template <class T> struct Mean : Sum<T> {
    static DEVICE T finish(T total, f64 count) { return (total + T{}) / decltype(op::real(total))(count); }
};

template <class T> struct Product : Plain<T, Product<T>> {
    static DEVICE T combine(T a, T b) { return op::multiply(a, b); }
};

template <class T, bool MAX> struct Extreme : Plain<T, Extreme<T, MAX>> {
    static DEVICE T combine(T a, T b) { return (MAX ? a < b : b < a) || b != b ? b : a; }
};

template <class T, bool MAX> struct Position {
    struct Partial {
        T best;
        u64 position;
    };

    // Whether `a` is strictly further towards the extreme. NaN is furthest.
    static DEVICE bool beats(T a, T b) { return ((MAX ? b < a : a < b) || a != a) && b == b; }

    static DEVICE Partial single(T item, Index position) { return {item, position}; }

    // The sides may be interleaved, so a tie goes by position.
    static DEVICE Partial merge(Partial a, Partial b, Index, Index) {
        return beats(b.best, a.best) || (!beats(a.best, b.best) && Index(b.position) < Index(a.position)) ? b : a;
    }

    static DEVICE Partial push(Partial a, T item, Index position, Index) {
        return beats(item, a.best) ? single(item, position) : a;
    }

    static DEVICE i64 finish(Partial total, f64) { return Index(total.position); }
};

// Welford's update and Chan's merge, on the items less the first.
template <class T> struct Moments {
    struct Partial {
        T shift, mean, squares;
    };

    // The zeros are NaN for an item that is not finite.
    static DEVICE Partial single(T item, Index) { return {item, item - item, item - item}; }

    static DEVICE Partial merge(Partial a, Partial b, Index left, Index right) {
        const T delta = (b.shift - a.shift) + (b.mean - a.mean), step = delta * (T(right) / T(left + right));
        return {a.shift, a.mean + step, a.squares + b.squares + delta * step * T(left)};
    }

    static DEVICE Partial push(Partial a, T item, Index, Index before) {
        const T delta = (item - a.shift) - a.mean, step = delta * (1 / T(before + 1));
        return {a.shift, a.mean + step, a.squares + delta * (delta - step)};
    }

    static DEVICE Complex<T> finish(Partial total, f64 count) { return {total.mean, total.squares / T(count)}; }
};

template <class T, bool ROOT> struct Spread : Moments<T> {
    static DEVICE T finish(typename Moments<T>::Partial total, f64 divisor) {
        const T variance = total.squares / T(divisor);
        return ROOT ? op::sqrt(variance) : variance;
    }
};
