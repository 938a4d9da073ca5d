// Reductions, in the CPU's order, which depends on nothing but a lane's length.
//
// A lane is cut into runs of 512 items, which are merged pairwise. Within a run, item `i` goes to way
// `i % 16`, the ways are merged by halves, and the last `len % 16` items are added in turn.
#pragma once

#include "folds.cuh"
#include "space.cuh"

// One piece of one lane.
struct Leaf {
    Index lane, piece;
    bool exists;
};

// The pairwise part. A block merges `1 << depth` pieces of each of `1 << breadth` lanes, as a chunk.
template <class Fold> struct Tree {
    typedef typename Fold::Partial Partial;
    typedef decltype(Fold::finish(Partial{}, 0)) Result;

    u64 lanes, len;
    // The items in a whole piece, and the pieces and chunks in a lane.
    u64 span, pieces, chunks;
    u64 depth, breadth;
    // Whether neighbouring slots and blocks take neighbouring lanes, rather than pieces.
    u64 sideways;
    // The number of blocks in that direction.
    Divisor blocks;
    f64 divisor;
    // A `Result` for each lane if it is one chunk, and otherwise a `Partial` for each chunk.
    void* out;

    DEVICE Leaf leaf(u32 slot) const {
        Index outer = blockIdx.x;
        const u32 fast_bits = sideways ? breadth : depth, slow_bits = sideways ? depth : breadth;
        const Index fast = (blocks.take_from(outer) << fast_bits) + (slot & ((1 << fast_bits) - 1));
        const Index slow = (outer << slow_bits) + (slot >> fast_bits);
        const Index lane = sideways ? fast : slow, piece = sideways ? slow : fast;
        return {lane, piece, lane < Index(lanes) && piece < Index(pieces)};
    }

    // The whole block must call this.
    DEVICE void merge(Partial partial, Leaf leaf, u32 slot) const {
        __shared__ Partial slots[THREADS];
        ROLLED for (u32 gap = 1; gap < 1u << depth; gap *= 2) {
            const Index place = leaf.piece & (2 * gap - 1);
            if (leaf.exists && place == gap) slots[slot] = partial;
            __syncthreads();
            if (leaf.exists && place == 0 && leaf.piece + gap < Index(pieces)) {
                const Index left = gap * Index(span), after = Index(len) - (leaf.piece + gap) * Index(span);
                partial = Fold::merge(partial, slots[slot + (sideways ? gap << breadth : gap)], left, lesser(left, after));
            }
        }
        if (!leaf.exists || leaf.piece & ((1 << depth) - 1)) return;
        if (chunks == 1) static_cast<Result*>(out)[leaf.lane] = Fold::finish(partial, divisor);
        else static_cast<Partial*>(out)[leaf.lane * Index(chunks) + (leaf.piece >> depth)] = partial;
    }
};

// The first pass. A team of four threads folds a run, each with four of its ways. A thread loads
// `AHEAD` rows of them before it uses any.
template <class Program, class Fold, int AHEAD> struct Reduce {
    typedef typename Fold::Partial Partial;
    static constexpr int RUN = 512, WAYS = 16, TEAM = 4, V = WAYS / TEAM;

    Program program;
    Tree<Fold> tree;
    Space across, along;

    DEVICE void run() const {
        // A lane too short for ways takes one thread. Otherwise a team is side by side, or spread over
        // its warp so that neighbouring threads read neighbouring lanes.
        const bool alone = tree.len < WAYS;
        const u32 thread = threadIdx.x, spread = tree.sideways ? 32 / TEAM : 1;
        const u32 member = alone ? 0 : tree.sideways ? thread % 32 / (32 / TEAM) : thread % TEAM;
        const u32 slot = alone ? thread : tree.sideways ? thread / 32 * (32 / TEAM) + thread % (32 / TEAM) : thread / TEAM;

        Leaf leaf = tree.leaf(slot);
        const Offsets origin = across.locate(leaf.exists ? leaf.lane : 0);
        const Index start = leaf.exists ? leaf.piece * RUN : 0;
        const u32 len = leaf.exists ? lesser<Index>(RUN, Index(tree.len) - start) : 0;

        Partial partial = {};
        if (!alone) partial = fold_ways(origin, start + member * V, len / WAYS, spread);
        leaf.exists &= member == 0;
        ROLLED for (u32 i = len / WAYS * WAYS; leaf.exists && i < len; i++) {
            const auto item = program.get(Cursor<1>(along, start + i, start + i + 1, origin))[0];
            partial = i == 0 ? Fold::single(item, start) : Fold::push(partial, item, start + i, i);
        }
        tree.merge(partial, leaf, slot);
    }

    // The whole warp must call this. The first member of each team gets the result.
    DEVICE Partial fold_ways(Offsets origin, Index first, u32 rows, u32 spread) const {
        const auto load = [&](Index index) { return program.load(Cursor<V>(along, index, index + V, origin)); };
        Partial ways[V] = {};
        // With a test for the first row inside the loop, its first load would hold up the others.
        if (rows > 0) {
            const auto items = compute<V>(program, load(first));
            UNROLLED for (int j = 0; j < V; j++) ways[j] = Fold::single(items[j], first + j);
        }
        ROLLED for (u32 done = 1; done < rows; done += AHEAD) {
            decltype(load(0)) loaded[AHEAD] = {};
            UNROLLED for (u32 k = 0; k < AHEAD; k++) {
                if (done + k < rows) loaded[k] = load(first + (done + k) * WAYS);
            }
            UNROLLED for (u32 k = 0; k < AHEAD; k++) {
                const u32 row = done + k;
                if (row >= rows) break;
                UNROLLED for (int j = 0; j < V; j++) {
                    ways[j] = Fold::push(ways[j], program.at(loaded[k], j), first + row * WAYS + j, row);
                }
            }
        }
        UNROLLED for (int gap = WAYS / 2; gap > 0; gap /= 2) {
            const Index each = rows * (WAYS / 2 / gap);
            UNROLLED for (int j = 0; j < lesser(gap, +V); j++) {
                const Partial other = gap >= V ? exchange(ways[j], gap / V * spread) : ways[(j + gap) % V];
                ways[j] = Fold::merge(ways[j], other, each, each);
            }
        }
        return ways[0];
    }
};

// A later pass, whose pieces are the chunks of the pass before.
template <class Fold> struct Merge {
    const typename Fold::Partial* partials;
    Tree<Fold> tree;

    DEVICE void run() const {
        const Leaf leaf = tree.leaf(threadIdx.x);
        tree.merge(partials[leaf.exists ? leaf.lane * Index(tree.pieces) + leaf.piece : 0], leaf, threadIdx.x);
    }
};
