// Running sources of values into arrays.
#pragma once

#include "space.cuh"

template <class Values, int COLUMN> struct Output {
    Values values;
    typename Values::Type* data;

    template <class C> DEVICE void run(const C& cursor) const { cursor.write(data, COLUMN, values.get(cursor)); }
};

// The second output finds the inputs that it shares with the first in cache.
template <class First, class Second> struct Both {
    First first;
    Second second;

    template <class C> DEVICE void run(const C& cursor) const {
        first.run(cursor);
        second.run(cursor);
    }
};

// Each thread takes `V` consecutive elements.
template <class Outputs, int V> struct Store {
    Outputs outputs;
    u64 size;
    Space space;

    DEVICE void run() const {
        const Index index = thread_number() * V;
        if (index < Index(size)) outputs.run(Cursor<V>(space, index, Index(size)));
    }
};

// A thread's part of a square tile: one column, in every eighth row. The whole block must read it.
struct Tile {
    static constexpr int SIDE = 32, ROWS = THREADS / SIDE, WIDTH = SIDE / ROWS;
    // The padding puts a column's elements in different banks of shared memory.
    static constexpr int PITCH = SIDE + 1;

    const Space& plane;
    Offsets corner;
    int width, height;
    void* shared;

    // Calls `visit(j, x, y)` for this thread's elements, or for those of the mirrored tile.
    template <bool MIRRORED, class Visit> DEVICE void each(Visit visit) const {
        UNROLLED for (int j = 0; j < WIDTH; j++) {
            const int fast = threadIdx.x % SIDE, slow = threadIdx.x / SIDE + j * ROWS;
            const int x = MIRRORED ? slow : fast, y = MIRRORED ? fast : slow;
            if (x < width && y < height) visit(j, x, y);
        }
    }

    DEVICE Offset offset(int column, int x, int y) const {
        return corner.of[column] + x * Offset(plane.strides[0][column]) + y * Offset(plane.strides[1][column]);
    }

    template <class T> DEVICE Pack<T, WIDTH> read(const T* data, int column) const {
        Pack<T, WIDTH> pack = {};
        const Offset across = plane.strides[0][column], down = plane.strides[1][column];
        if ((down != 1 && down != -1) || (across >= -1 && across <= 1)) {
            each<false>([&](int j, int x, int y) { pack[j] = data[offset(column, x, y)]; });
            return pack;
        }
        T* staged = static_cast<T*>(shared);
        each<true>([&](int j, int x, int y) { pack[j] = data[offset(column, x, y)]; });
        each<true>([&](int j, int x, int y) { staged[x * PITCH + y] = pack[j]; });
        __syncthreads();
        each<false>([&](int j, int x, int y) { pack[j] = staged[x * PITCH + y]; });
        __syncthreads();
        return pack;
    }

    template <class T> DEVICE void write(T* data, int column, const Pack<T, WIDTH>& pack) const {
        each<false>([&](int j, int x, int y) { data[offset(column, x, y)] = pack[j]; });
    }
};

// Each block takes a tile of the `plane` in which the output runs one way and some input the other.
// No input's elements are wider than `WIDEST` bytes.
template <class Outputs, int WIDEST> struct Transpose {
    Outputs outputs;
    Divisor tiles_across, tiles_down;
    Space plane, rest;

    DEVICE void run() const {
        __shared__ Pack<u8, 16> shared[Tile::SIDE * Tile::PITCH * WIDEST / 16];
        Index block = blockIdx.x;
        const Index x = tiles_across.take_from(block) * Tile::SIDE, y = tiles_down.take_from(block) * Tile::SIDE;
        const int width = int(lesser<Index>(Tile::SIDE, plane.lens[0].value - x));
        const int height = int(lesser<Index>(Tile::SIDE, plane.lens[1].value - y));
        outputs.run(Tile{plane, plane.step(plane.step(rest.locate(block), 0, x), 1, y), width, height, shared});
    }
};

// Copies words that came as arguments, so the host need not wait for the copy.
template <int ROOM> struct Deliver {
    u64* out;
    u64 count;
    u64 words[ROOM];

    DEVICE void run() const {
        if (threadIdx.x < count) out[threadIdx.x] = words[threadIdx.x];
    }
};
