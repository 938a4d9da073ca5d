// Running sums, products and extremes.
#pragma once

#include "folds.cuh"
#include "space.cuh"

// Each thread runs through one segment of one lane, from its start.
template <class Values, class Fold, class Result, int COLUMN> struct Scan {
    typedef typename Values::Type T;
    // At least a whole sector of memory per access, since neighbouring threads may be far apart.
    static constexpr int V = 8;

    Values values;
    Result* out;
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

        typename Fold::Partial running = {};
        ROLLED for (Index index = start; index < end; index += V) {
            const Cursor<V> cursor(along, index, end, origin);
            const Pack<T, V> items = values.get(cursor);
            Pack<Result, V> results;
            UNROLLED for (int j = 0; j < V; j++) {
                if (j < cursor.count) running = index + j == start ? Fold::single(items[j], 0) : Fold::push(running, items[j], 0, 0);
                const T total = Fold::value(running);
                results[j] = cast<Result>(carries ? Fold::combine(carry, total) : total);
            }
            if (!totalling) cursor.write(out, COLUMN, results);
        }
        if (totalling) totals[thread] = Fold::value(running);
    }
};
