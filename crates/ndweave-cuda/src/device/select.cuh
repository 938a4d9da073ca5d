// Moving elements to or from places that other values choose.
#pragma once

#include "ops.cuh"
#include "store.cuh"

// Each element's offset in a column of the space, moved on by its shift.
template <class Shifts, int COLUMN> struct Places {
    typedef i64 Type;

    Shifts shifts;
    i64 offset;

    template <int V> DEVICE Pack<i64, V> get(const Cursor<V>& cursor) const {
        Pack<i64, V> places = shifts.get(cursor);
        cursor.each(COLUMN, [&](int j, Offset at) { places[j] += offset + at; });
        return places;
    }
};

template <class Where, class T> struct Gathered {
    typedef T Type;

    Where where;
    const T* source;

    template <int V> DEVICE Pack<T, V> get(const Cursor<V>& cursor) const {
        const Pack<i64, V> places = where.get(cursor);
        bool is_pack = cursor.count == V && Pack<T, V>::can_start_at(source + places[0]);
        UNROLLED for (int j = 1; j < V; j++) is_pack &= places[j] == places[0] + j;
        if (is_pack) return *reinterpret_cast<const Pack<T, V>*>(source + places[0]);
        Pack<T, V> items = {};
        UNROLLED for (int j = 0; j < V; j++) {
            if (j < cursor.count) items[j] = source[places[j]];
        }
        return items;
    }
};

// `ADD_AT_ONCE` is for integers, whose sums come out the same in any order.
enum Combine { REPLACE, ADD, ADD_AT_ONCE };

// Each thread takes one element of one run. Of the runs that share a place, one does the work of all.
template <class Values, Combine COMBINE> struct Scatter {
    typedef typename Values::Type T;

    Values values;
    T* target;
    // Where each run goes, and the runs' numbers in a stable sort by that.
    const i64 *places, *order;
    u64 runs;
    Divisor run_len;
    Space space;

    DEVICE void run() const {
        Index rank = thread_number();
        const Index within = run_len.take_from(rank);
        if (rank >= Index(runs)) return;
        const auto value = [&](Index number) {
            const Index index = number * Index(run_len.value) + within;
            return values.get(Cursor<1>(space, index, index + 1))[0];
        };

        if constexpr (COMBINE == ADD_AT_ONCE) {
            atomicAdd(reinterpret_cast<Word<T>*>(target + places[rank] + within), Word<T>(value(rank)));
        } else {
            const i64 place = places[order[rank]];
            const auto shares = [&](Index other) { return other < Index(runs) && places[order[other]] == place; };
            T& element = target[place + within];
            if constexpr (COMBINE == REPLACE) {
                if (!shares(rank + 1)) element = value(order[rank]);
            } else if (rank == 0 || !shares(rank - 1)) {
                T total = element;
                ROLLED for (; shares(rank); rank++) total = cast<T>(op::add(widen(total), widen(value(order[rank]))));
                element = total;
            }
        }
    }
};

// Each element's index.
struct Indices {
    typedef i64 Type;

    // C++ has no empty members.
    u64 unused;

    template <int V> DEVICE Pack<i64, V> get(const Cursor<V>& cursor) const {
        Pack<i64, V> indices;
        UNROLLED for (int j = 0; j < V; j++) indices[j] = cursor.index + j;
        return indices;
    }
};

// The sum of `count` over the threads before this one. The whole block must call it, and only once.
DEVICE u32 count_before(u32 count) {
    __shared__ u32 warps[THREADS / 32];
    u32 before = 0;
    UNROLLED for (int gap = 1; gap < 32; gap *= 2) {
        const u32 other = exchange(count, gap);
        if (threadIdx.x & gap) before += other;
        count += other;
    }
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = count;
    __syncthreads();
    ROLLED for (u32 warp = 0; warp < threadIdx.x / 32; warp++) before += warps[warp];
    return before;
}

// Keeps the values whose flag in the mask is set. Each thread takes `V` of them.
template <class Values, int COLUMN, int V> struct Compress {
    Values values;
    const bool* mask;
    // One for each block. With no `out` it gets the block's count, and otherwise holds their running sum.
    i64* counts;
    typename Values::Type* out;
    u64 size;
    Space space;

    DEVICE void run() const {
        const Index index = thread_number() * V;
        const bool exists = index < Index(size);
        const Cursor<V> cursor(space, exists ? index : 0, Index(size));
        const Pack<bool, V> flags = cursor.read(mask, COLUMN);
        u32 count = 0;
        UNROLLED for (int j = 0; j < V; j++) count += exists && flags[j];
        const u32 before = count_before(count);

        if (!out) {
            if (threadIdx.x == THREADS - 1) counts[blockIdx.x] = before + count;
        } else if (count > 0) {
            const auto items = values.get(cursor);
            Index next = (blockIdx.x > 0 ? counts[blockIdx.x - 1] : 0) + before;
            UNROLLED for (int j = 0; j < V; j++) {
                if (flags[j]) out[next++] = items[j];
            }
        }
    }
};
