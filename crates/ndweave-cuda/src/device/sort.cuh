// Sorting and searching in NumPy's order, with NaN last and the two zeros equal.
#pragma once

#include "ops.cuh"
#include "store.cuh"

// An element's key, then its position. No two in a lane are equal, so any sort of them is stable.
template <class W, int N> struct alignas(N == 2 ? 2 * sizeof(W) : sizeof(W)) Entry {
    W words[N];

    DEVICE bool operator<(const Entry& other) const {
        bool less = false;
        UNROLLED for (int k = N - 1; k >= 0; k--) less = words[k] < other.words[k] || (words[k] == other.words[k] && less);
        return less;
    }
};

// It leaves one key above it for complex numbers.
template <class T> constexpr Word<T> NAN_KEY = ~Word<T>(1);

// An unsigned integer that compares as the real number `x` does.
template <class T> DEVICE Word<T> key(T x) {
    if constexpr (is_float<T> || is_half<T>) {
        const Word<T> size = to_bits(x) & (top_bit<T> - 1);
        return op::isnan(widen(x)) ? NAN_KEY<T> : to_bits(x) == size ? top_bit<T> + size : top_bit<T> - size;
    } else {
        return Word<T>(x) + (is_signed<T> ? top_bit<T> : 0);
    }
}

// `invert` is all ones to descend, and otherwise zero.
template <class W, int N, class T> DEVICE Entry<W, N> entry(T x, W invert, W position) {
    if constexpr (is_complex<T>) {
        // Numbers without NaN come first, then those with a real part, then the rest.
        constexpr auto nan = NAN_KEY<decltype(x.re)>;
        const W re = key(x.re), im = key(x.im);
        const W high = re == nan ? nan + 1 : im == nan ? nan : re, low = re != nan && im == nan ? re : im;
        if constexpr (same<T, c64>) return {{(high << 32 | low) ^ invert, position}};
        else return {{high ^ invert, low ^ invert, position}};
    } else {
        return {{key(x) ^ invert, position}};
    }
}

// The first pass: a bitonic sort of each piece of `1 << piece_bits` elements. A block takes `TILE`.
template <class T, class W, int N, int TILE> struct SortPieces {
    const T* source;
    Entry<W, N>* out;
    u64 lanes, len, piece_bits, invert;
    // The number of pieces in a lane.
    Divisor pieces;

    // Calls `visit(slot, index, position)` for those of this thread's slots that have an element.
    template <class Visit> DEVICE void each(Visit visit) const {
        ROLLED for (u32 slot = threadIdx.x; slot < TILE; slot += THREADS) {
            Index lane = Index(blockIdx.x) * (TILE >> piece_bits) + (slot >> piece_bits);
            const Index position = (pieces.take_from(lane) << piece_bits) + (slot & ((1 << piece_bits) - 1));
            if (lane < Index(lanes) && position < Index(len)) visit(slot, lane * Index(len) + position, position);
        }
    }

    DEVICE void run() const {
        __shared__ Entry<W, N> tile[TILE];
        ROLLED for (u32 slot = threadIdx.x; slot < TILE; slot += THREADS) {
            UNROLLED for (W& word : tile[slot].words) word = ~W(0);
        }
        each([&](u32 slot, Index index, Index position) { tile[slot] = entry<W, N>(source[index], W(invert), W(position)); });
        __syncthreads();

        // Each merge starts by comparing mirrored pairs, so that every piece ends up ascending.
        ROLLED for (u32 half = 1; half < 1u << piece_bits; half *= 2) {
            ROLLED for (u32 gap = half; gap > 0; gap /= 2) {
                UNROLLED for (u32 pair = threadIdx.x; pair < TILE / 2; pair += THREADS) {
                    const u32 low = 2 * pair - (pair & (gap - 1)), high = low ^ (gap == half ? 2 * gap - 1 : gap);
                    const Entry<W, N> a = tile[low], b = tile[high];
                    if (b < a) tile[low] = b, tile[high] = a;
                }
                __syncthreads();
            }
        }
        each([&](u32 slot, Index index, Index) { out[index] = tile[slot]; });
    }
};

// A later pass: merges neighbouring sorted pieces of `width`, a power of two. Each thread finds where
// its `SHARE` of the result begins in both, as in Odeh and others, "Merge path" (2012).
template <class W, int N, int SHARE> struct MergePieces {
    const Entry<W, N>* source;
    Entry<W, N>* out;
    u64 lanes, len, width;
    // The number of threads to a lane.
    Divisor shares;

    DEVICE void run() const {
        Index lane = thread_number();
        const Index start = shares.take_from(lane) * SHARE;
        if (lane >= Index(lanes)) return;
        const Index done = start & (2 * Index(width) - 1), rest = Index(len) - (start - done);
        const Index a_len = lesser(Index(width), rest), b_len = lesser(Index(width), rest - a_len);
        const Entry<W, N>*a = source + lane * Index(len) + (start - done), *b = a + a_len;

        // How many of the entries that are done came from `a`.
        Index i = done - lesser(done, b_len);
        ROLLED for (Index most = lesser(done, a_len); i < most;) {
            const Index middle = i + (most - i) / 2;
            if (a[middle] < b[done - 1 - middle]) i = middle + 1;
            else most = middle;
        }
        Index j = done - i;
        ROLLED for (Index k = 0; k < lesser<Index>(SHARE, Index(len) - start); k++) {
            out[lane * Index(len) + start + k] = j == b_len || (i < a_len && a[i] < b[j]) ? a[i++] : b[j++];
        }
    }
};

enum Query { BEFORE, NOT_AFTER, PRESENT };

// What bisecting one ascending lane says of each value.
template <class Values, class W, int N, Query QUERY> struct Searched {
    typedef typename Either<QUERY == PRESENT, bool, i64>::Type Type;

    Values values;
    const typename Values::Type* sorted;
    u64 len;

    DEVICE Pack<Type, 1> get(const Cursor<1>& cursor) const {
        const auto value = values.get(cursor)[0];
        // The positions break ties.
        const Entry<W, N> wanted = entry<W, N>(value, W(0), W(QUERY == NOT_AFTER));
        Index before = 0;
        ROLLED for (Index most = len; before < most;) {
            const Index middle = before + (most - before) / 2;
            if (entry<W, N>(sorted[middle], W(0), W(0)) < wanted) before = middle + 1;
            else most = middle;
        }
        if constexpr (QUERY == PRESENT) return {{before < Index(len) && widen(sorted[before]) == widen(value)}};
        else return {{i64(before)}};
    }
};
