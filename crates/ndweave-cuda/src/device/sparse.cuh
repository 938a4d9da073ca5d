// A sparse matrix, compressed by rows, times a row-major one.
#pragma once

#include "ops.cuh"
#include "space.cuh"

// A team of neighbouring threads shares each element of the result. Its size is a power of two, up to a warp.
template <class T, class I> struct SparseTimesDense {
    const T* values;
    const I *indices, *pointers;
    const T* dense;
    T* out;
    u64 elements, team;
    Divisor width;

    DEVICE void run() const {
        const Index thread = Index(blockIdx.x) * THREADS + threadIdx.x, size = Index(team);
        const Index element = thread / size, member = thread & (size - 1);
        T sum = {};
        if (element < Index(elements)) {
            Index row = element;
            const Index column = width.take_from(row), end = Index(pointers[row + 1]);
            for (Index k = Index(pointers[row]) + member; k < end; k += size) {
                sum = multiply_add(values[k], dense[Index(indices[k]) * Index(width.value) + column], sum);
            }
        }
        for (int mask = int(size) / 2; mask > 0; mask /= 2) sum = sum + exchange(sum, mask);
        if (element < Index(elements) && member == 0) out[element] = sum;
    }
};
