// The CPU's random streams, bit for bit. `docs/random.md` defines them, and `ndweave-cpu`'s `random`
// explains each step. Only operations that IEEE 754 rounds exactly are used.
#pragma once

#include "ops.cuh"
#include "store.cuh"

// Philox4x32-10.
struct Stream {
    u64 key, number;

    // Block `index`, as words of either width.
    template <class W> DEVICE Pack<W, 16 / sizeof(W)> block(u64 index) const {
        u32 x[4] = {u32(index), u32(index >> 32), u32(number), u32(number >> 32)};
        u32 low_key = u32(key), high_key = u32(key >> 32);
        UNROLLED for (int round = 0; round < 10; round++) {
            const u64 a = u64(x[0]) * 0xD2511F53, b = u64(x[2]) * 0xCD9E8D57;
            x[0] = u32(b >> 32) ^ x[1] ^ low_key;
            x[1] = u32(b);
            x[2] = u32(a >> 32) ^ x[3] ^ high_key;
            x[3] = u32(a);
            low_key += 0x9E3779B9;
            high_key += 0xBB67AE85;
        }
        if constexpr (same<W, u32>) return {{x[0], x[1], x[2], x[3]}};
        else return {{x[0] | u64(x[1]) << 32, x[2] | u64(x[3]) << 32}};
    }
};

// The random words of one element: `own[0]` on. A pair of elements starts at `pair[0]`.
template <class W> struct Bits {
    const W *own, *pair;
    // For an element that rejects its words, and takes those in its place in the streams that follow.
    Stream stream;
    u64 position;
};

namespace exact {

constexpr f64 LN_2 = 0.693147180559945309417, HALF_PI = 1.57079632679489661923;

template <class T> constexpr int DIGITS = same<T, f32> ? 24 : 53;
template <class T> constexpr int SPARE = 8 * sizeof(T) - DIGITS<T>;
template <class T> constexpr T EPSILON = same<T, f32> ? 0x1p-23 : 0x1p-52;
template <class T> constexpr int TERMS = same<T, f32> ? 5 : 10;

template <class T> DEVICE T fraction(Word<T> word) { return T(word >> SPARE<T>) * (EPSILON<T> / 2); }

template <class T> DEVICE T fine_fraction(const Word<T>* words) {
    const u32 mask = (1 << SPARE<T>) - 1, spare = (words[0] & mask) << SPARE<T> | (words[1] & mask);
    return fraction<T>(words[0]) + T(2 * spare + 1) * (EPSILON<T> / 4 / (1 << 2 * SPARE<T>));
}

template <int K> constexpr f64 FACTORIAL = FACTORIAL<K - 1> * K;
template <> constexpr f64 FACTORIAL<0> = 1;

// The sum of xᵏ / (FIRST + STEP k)! over `COUNT` terms.
template <int COUNT, int FIRST, int STEP, class T> DEVICE T series(T x) {
    if constexpr (COUNT == 1) return T(1 / FACTORIAL<FIRST>);
    else return series<COUNT - 1, FIRST + STEP, STEP>(x) * x + T(1 / FACTORIAL<FIRST>);
}

template <class T> DEVICE T log(T x) {
    typedef typename Either<same<T, f32>, i32, i64>::Type Signed;
    const Signed n = Signed(to_bits(x) - to_bits(T(0.707106781186547524401))) >> (DIGITS<T> - 1);
    const T m = from_bits(to_bits(x) - (Word<T>(n) << (DIGITS<T> - 1))), s = (m - 1) / (m + 1);
    T sum = T(2.0 / (2 * TERMS<T> - 1));
    UNROLLED for (int k = TERMS<T> - 2; k >= 0; k--) sum = sum * (s * s) + T(2.0 / (2 * k + 1));
    return T(i32(n)) * T(LN_2) + s * sum;
}

DEVICE f64 log1p(f64 x) {
    const f64 sum = 1 + x;
    return exact::log(sum) + (x - (sum - 1)) / sum;
}

DEVICE f64 exp(f64 x) { return op::square(op::square(op::square(op::square(series<20, 0, 1>(x / 16))))); }

} // namespace exact

// A distribution's `draw(bits, a, b)` makes an `Element` from `WORDS` words as wide as a `Working`.
template <class Element, int COUNT, class Working = decltype(widen(Element()))> struct Draws {
    typedef Element Type;
    typedef Word<Working> W;
    static constexpr int WORDS = COUNT;
};

template <class Narrow> struct Uniform : Draws<Narrow, 1> {
    typedef decltype(widen(Narrow())) T;

    static DEVICE Narrow draw(Bits<Word<T>> bits, T low, T high) {
        const T shrink = op::isinf(high - low) ? 0.5 : 1, grow = op::isinf(high - low) ? 2 : 1;
        const T u = exact::fraction<T>(bits.own[0]);
        T x = (low * shrink + u * (high * shrink - low * shrink)) * grow;
        if (!(x < high || low == high)) x = op::nextafter(high, T(-infinity()));
        if constexpr (is_half<Narrow>) {
            const f32 epsilon = same<Narrow, f16> ? 0x1p-10 : 0x1p-7;
            const f32 gap = op::maximum(from_bits(to_bits(x) & 0x7f800000u) * epsilon, widen(Narrow{1}));
            x = op::floor(x / gap) * gap;
        }
        return cast<Narrow>(x);
    }
};

template <class Narrow> struct Normal : Draws<Narrow, 1> {
    typedef decltype(widen(Narrow())) T;

    // Takes the first bit off a fraction.
    static DEVICE bool first_bit(T& fraction) {
        const bool set = fraction + fraction >= 1;
        fraction = fraction + fraction - T(set);
        return set;
    }

    static DEVICE Narrow draw(Bits<Word<T>> bits, T mean, T std) {
        const T radius = op::sqrt(-2 * exact::log(exact::fine_fraction<T>(bits.pair)));
        T rest = exact::fraction<T>(bits.pair[1]);
        const bool opposite = first_bit(rest), mirrored = first_bit(rest);
        const T angle = (rest - (T(0.5) - exact::EPSILON<T>)) * T(exact::HALF_PI);
        const T sine = angle * exact::series<exact::TERMS<T>, 1, 2>(-(angle * angle));
        const T cosine = exact::series<exact::TERMS<T>, 0, 2>(-(angle * angle));
        return cast<Narrow>(mean + std * ((opposite ? -radius : radius) * (mirrored == (bits.own != bits.pair) ? cosine : sine)));
    }
};

template <class Narrow> struct Exponential : Draws<Narrow, 2> {
    typedef decltype(widen(Narrow())) T;

    static DEVICE Narrow draw(Bits<Word<T>> bits, T start, T scale) {
        return cast<Narrow>(start + scale * -exact::log(exact::fine_fraction<T>(bits.own)));
    }
};

template <class T> struct Integers : Draws<T, 1, u64> {
    static DEVICE T draw(Bits<u64> bits, u64 low, u64 high) {
        const u64 span = high - low;
        u64 word = bits.own[0];
        ROLLED while (word * span < span && word * span < -span % span) {
            bits.stream.number++;
            const Pack<u64, 2> words = bits.stream.block<u64>(bits.position / 2);
            word = bits.position % 2 ? words[1] : words[0];
        }
        return cast<T>(low + (span == 0 ? word : __umul64hi(word, span)));
    }
};

namespace binomial {

DEVICE f64 stirling_error(f64 k) {
    const f64 first[] = {0.08106146679532726,  0.0413406959554093,   0.02767792568499834, 0.020790672103765093,
                         0.016644691189821193, 0.013876128823070748, 0.01189670994589177, 0.010411265261972096,
                         0.009255462182712733, 0.00833056343336287};
    if (k < 10) return first[cast<u32>(k)];
    const f64 x = 1 / (k + 1);
    return (1.0 / 12 - (1.0 / 360 - 1.0 / 1260 * (x * x)) * (x * x)) * x;
}

DEVICE f64 factorials(f64 k, f64 step) {
    return stirling_error(k) - stirling_error(k + step) - (k + 0.5) * exact::log1p(step / (k + 1));
}

// Each method says whether it accepts its fractions, and if so leaves the successes in `count`.

DEVICE bool by_inversion(f64 n, f64 p, f64 u, u64& count) {
    f64 chance = exact::exp(n * exact::log1p(-p));
    ROLLED for (count = 0; u >= chance; count++) {
        if (chance == 0) return false;
        u -= chance;
        chance *= (n - f64(count)) * (p / (1 - p)) / (f64(count) + 1);
    }
    return true;
}

DEVICE bool by_rejection(f64 n, f64 p, f64 u, f64 v, u64& count) {
    const f64 std = op::sqrt(n * p * (1 - p)), mode = op::floor((n + 1) * p), losses = n - mode;
    const f64 b = 1.15 + 2.53 * std, a = -0.0873 + 0.0248 * b + 0.01 * p, margin = 0.5 - op::abs(u);
    const f64 offset = op::floor((2 * a / margin + b) * u + (n * p - mode + 0.5));
    count = cast<u64>(mode) + u64(cast<i64>(offset));
    if (margin >= 0.07 && v <= 0.92 - 4.2 / b) return true;
    if (!(offset >= -mode && offset <= losses)) return false;
    const f64 log_ratio = offset * exact::log(p / (1 - p) * (losses - offset + 1) / (mode + offset + 1)) +
                          factorials(mode, offset) + factorials(losses, -offset);
    return exact::log(v * ((2.83 + 5.1 / b) * std) / (a / (margin * margin) + b)) <= log_ratio;
}

// The successes in `n` trials of a chance `p` up to ½.
OUTLINED inline u64 successes(Stream stream, u64 position, f64 n, f64 p) {
    ROLLED for (u64 count;; stream.number++) {
        const Pack<u64, 2> words = stream.block<u64>(position);
        const f64 u = exact::fraction<f64>(words[0]), v = exact::fraction<f64>(words[1]);
        if (n == 1) return u < p;
        if (n * p < 10 ? by_inversion(n, p, u, count) : by_rejection(n, p, u - 0.5, 1 - v, count)) return count;
    }
}

} // namespace binomial

template <class T> struct Binomial : Draws<T, 2, u64> {
    static DEVICE T draw(Bits<u64> bits, u64 n, f64 p) {
        const u64 rarer = binomial::successes(bits.stream, bits.position, f64(n), lesser(p, 1 - p));
        return cast<T>(p > 0.5 ? n - rarer : rarer);
    }
};

// A thread's elements fill whole blocks of the stream.
template <class A, class B, class Distribution> struct Drawn {
    typedef typename Distribution::Type Type;
    typedef typename Distribution::W W;
    static constexpr int WORDS = Distribution::WORDS, PER_BLOCK = 16 / sizeof(W);

    A a;
    B b;
    Stream stream;

    template <int V> DEVICE Pack<Type, V> get(const Cursor<V>& cursor) const {
        static_assert(V * WORDS % PER_BLOCK == 0);
        W words[V * WORDS];
        UNROLLED for (int k = 0; k < V * WORDS; k += PER_BLOCK) {
            const auto block = stream.block<W>((u64(cursor.index) * WORDS + k) / PER_BLOCK);
            UNROLLED for (int j = 0; j < PER_BLOCK; j++) words[k + j] = block[j];
        }
        const auto first = a.get(cursor);
        const auto second = b.get(cursor);
        Pack<Type, V> drawn;
        UNROLLED for (int j = 0; j < V; j++) {
            const Bits<W> bits = {words + j * WORDS, words + j / 2 * 2 * WORDS, stream, u64(cursor.index) + j};
            drawn[j] = Distribution::draw(bits, first[j], second[j]);
        }
        return drawn;
    }
};
