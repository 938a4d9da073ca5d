// Running sums and products.
#pragma once

#include "folds.cuh"
#include "space.cuh"

// Each thread runs through one segment of one lane, from its start.
template <class Values, class Fold, int COLUMN> struct Scan {
    typedef typename Values::Type T;
    // At least a whole sector of memory per access, since neighbouring threads may be far apart.
    static constexpr int V = 8;

    Values values;
    T* out;
    // One for each thread. If `totalling` it gets the segment's total, and nothing else is written.
    // Otherwise it holds the running total up to the end of the segment, unless a lane has only one.
    T* totals;
    u64 totalling;
    u64 threads, len, segment;
    // Whether neighbouring threads take neighbouring lanes, rather than segments.
    u64 sideways;
    // The number of threads in that direction.
    Divisor neighbours;
    Space across, along;

    DEVICE void run() const {
        const Index thread = thread_number();
        if (thread >= Index(threads)) return;
        Index slow = thread;
        const Index fast = neighbours.take_from(slow);
        const Offsets origin = across.locate(sideways ? fast : slow);
        const Index start = (sideways ? slow : fast) * Index(segment);
        const Index end = start + lesser(Index(segment), Index(len) - start);
        const bool carries = !totalling && start > 0;
        const T carry = carries ? totals[thread - (sideways ? Index(neighbours.value) : 1)] : T{};

        T running = {};
        ROLLED for (Index index = start; index < end; index += V) {
            const Cursor<V> cursor(along, index, end, origin);
            Pack<T, V> items = values.get(cursor);
            UNROLLED for (int j = 0; j < V; j++) {
                if (j < cursor.count) running = index + j == start ? items[j] : Fold::combine(running, items[j]);
                items[j] = carries ? Fold::combine(carry, running) : running;
            }
            if (!totalling) cursor.write(out, COLUMN, items);
        }
        if (totalling) totals[thread] = running;
    }
};
