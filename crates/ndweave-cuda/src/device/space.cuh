// From a thread's number to the elements that it reads and writes.
//
// Lengths, strides and alignment are all looked at while the kernel runs, so one kernel serves every
// layout. The generated source first defines:
//
//   Index, Offset   32 bits if every count and offset of this launch fits 31, and otherwise 64
//   THREADS         the threads in a block
//   COLUMNS         the arrays that move through a `Space`, each with a column of its strides
//   RANK            the room for axes in a `Space`
#pragma once

#include "numbers.cuh"

DEVICE Index thread_number() { return Index(blockIdx.x) * THREADS + threadIdx.x; }

// Division by multiplication: Granlund and Montgomery, "Division by invariant integers using
// multiplication" (1994).
struct Divisor {
    u64 value;
    u32 magic, shift;

    // Gives `n % value`, and leaves `n / value` in `n`.
    DEVICE Index take_from(Index& n) const {
        const Index whole = n;
        if constexpr (sizeof(Index) == 4) n = (__umulhi(u32(n), magic) + n) >> shift;
        else n /= value;
        return whole - n * Index(value);
    }
};

struct Offsets {
    Offset of[COLUMNS];
};

// Some axes, innermost first. Its indices count their elements in that order.
struct Space {
    u64 rank;
    Divisor lens[RANK];
    i64 strides[RANK][COLUMNS];

    DEVICE Offsets step(Offsets at, int axis, Index steps) const {
        UNROLLED for (int k = 0; k < COLUMNS; k++) at.of[k] += Offset(steps) * Offset(strides[axis][k]);
        return at;
    }

    DEVICE Offsets locate(Index index, Offsets at = {}) const {
        UNROLLED for (int axis = 0; axis < RANK; axis++) {
            at = step(at, axis, lens[axis].take_from(index));
            if (axis + 1 == int(rank)) break;
        }
        return at;
    }

    // One column of `locate`, in less code.
    DEVICE Offset offset(Index index, int column) const {
        Offset at = 0;
        int axis = 0;
        ROLLED do at += Offset(lens[axis].take_from(index)) * Offset(strides[axis][column]);
        while (++axis < int(rank));
        return at;
    }
};

// Elements that move to and from memory as one, in pieces of up to 16 bytes.
template <class T, int V> struct alignas(sizeof(T) * V < 16 ? sizeof(T) * V : 16) Pack {
    T items[V];

    DEVICE T& operator[](int j) { return items[j]; }
    DEVICE const T& operator[](int j) const { return items[j]; }

    static DEVICE bool can_start_at(const T* address) { return u64(address) % alignof(Pack) == 0; }
};

// Up to `V` consecutive indices of a space.
template <int V> struct Cursor {
    static constexpr int WIDTH = V;

    const Space& space;
    Offsets origin, first;
    Index index;
    int count;
    // Whether there are `V` of them, all along the innermost axis.
    bool whole;

    // The indices from `index` up to `end`, which is greater.
    DEVICE Cursor(const Space& space, Index index, Index end, Offsets origin = {})
        : space(space), origin(origin), first(space.locate(index, origin)), index(index),
          count(int(lesser<Index>(V, end - index))) {
        whole = V == 1 || (count == V && space.lens[0].take_from(index) + V <= Index(space.lens[0].value));
    }

    // Calls `visit(j, offset)` for each element.
    template <class Visit> DEVICE void each(int column, Visit visit) const {
        if (whole) {
            UNROLLED for (int j = 0; j < V; j++) visit(j, first.of[column] + j * Offset(space.strides[0][column]));
        } else {
            UNROLLED for (int j = 0; j < V; j++) {
                if (j < count) visit(j, origin.of[column] + space.offset(index + j, column));
            }
        }
    }

    template <class T> DEVICE bool is_pack(const T* data, int column) const {
        const bool gapless = whole && (V == 1 || Offset(space.strides[0][column]) == 1);
        return gapless && Pack<T, V>::can_start_at(data + first.of[column]);
    }

    // Zeros stand for the elements past `count`.
    template <class T> DEVICE Pack<T, V> read(const T* data, int column) const {
        if (is_pack(data, column)) return *reinterpret_cast<const Pack<T, V>*>(data + first.of[column]);
        Pack<T, V> pack = {};
        each(column, [&](int j, Offset at) { pack[j] = data[at]; });
        return pack;
    }

    template <class T> DEVICE void write(T* data, int column, const Pack<T, V>& pack) const {
        if (is_pack(data, column)) *reinterpret_cast<Pack<T, V>*>(data + first.of[column]) = pack;
        else each(column, [&](int j, Offset at) { data[at] = pack[j]; });
    }
};

// A source of values has a `Type`, and a `get(cursor)` that gives a pack of them. A printed program
// is one, and does it in two steps, so that a kernel can start several loads before it waits for any.
template <int V, class Program, class Loaded>
DEVICE Pack<typename Program::Type, V> compute(const Program& program, const Loaded& loaded) {
    Pack<typename Program::Type, V> pack;
    UNROLLED for (int j = 0; j < V; j++) pack[j] = program.at(loaded, j);
    return pack;
}

// The `value` of the thread whose number differs from this one's by the bits of `mask`, below 32.
// The whole warp must call it.
template <class T> DEVICE T exchange(T value, int mask) {
    u32 words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof(T));
    UNROLLED for (u32& word : words) word = __shfl_xor_sync(0xffffffff, word, mask);
    memcpy(&value, words, sizeof(T));
    return value;
}
