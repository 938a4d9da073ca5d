// Convolutions, as sums of products. Integers come as unsigned ones, which wrap.
#pragma once

#include "ops.cuh"
#include "store.cuh"

// Part of a full convolution over `AXES` axes. The space's first two columns move the signal and the
// kernel along the other axes, and each of the next gives the index on one of these.
template <class T, int AXES> struct Convolved {
    typedef T Type;

    struct Axis {
        i64 start, samples, taps, sample_stride, tap_stride;
    };

    const T *signal, *kernel;
    Axis axes[AXES];

    template <int AXIS> DEVICE T sum(T total, const Cursor<1>& cursor, const T* samples, const T* taps) const {
        if constexpr (AXIS == AXES) {
            return multiply_add(*samples, *taps, total);
        } else {
            const Axis& axis = axes[AXIS];
            const Offset at = Offset(axis.start) + cursor.first.of[2 + AXIS], last = lesser(at, Offset(axis.taps - 1));
            ROLLED for (Offset tap = at - lesser(at, Offset(axis.samples - 1)); tap <= last; tap++) {
                total = sum<AXIS + 1>(total, cursor, samples + (at - tap) * Offset(axis.sample_stride),
                                      taps + tap * Offset(axis.tap_stride));
            }
            return total;
        }
    }

    DEVICE Pack<T, 1> get(const Cursor<1>& cursor) const {
        return {{sum<0>(0, cursor, signal + cursor.first.of[0], kernel + cursor.first.of[1])}};
    }
};

// How a filter moves along one axis of an image.
struct Slide {
    Divisor outputs;
    i64 samples, taps, stride, dilation, padding, sample_stride;

    // The sample that the first tap meets, at the output that this takes from `index`.
    DEVICE Offset first(Index& index) const { return Offset(outputs.take_from(index)) * Offset(stride) - Offset(padding); }
    DEVICE bool has(Offset sample) const { return Index(sample) < Index(samples); }
};

// Each thread sums `FILTERS` filters of a group at `PIXELS` outputs. A warp reads neighbouring
// samples and the same weights, so nearly every load comes from cache.
template <class T, int FILTERS, int PIXELS> struct Conv2d {
    const T *images, *weights;
    T* out;
    // The outputs of one filter over all images, and the channels and filters in a group.
    u64 pixels, depth, group_filters, groups;
    i64 image_stride, channel_stride;
    Slide rows, columns;
    // The blocks that cover a group's filters, and the groups.
    Divisor filter_blocks, group_blocks;

    DEVICE void run() const {
        Index block = blockIdx.x;
        const Index first_filter = filter_blocks.take_from(block) * FILTERS, group = group_blocks.take_from(block);
        const Index filter = group * Index(group_filters) + first_filter;
        const int filters = int(lesser<Index>(FILTERS, Index(group_filters) - first_filter));
        const auto pixel = [&](int p) { return (block * PIXELS + p) * THREADS + threadIdx.x; };

        Offset top[PIXELS], left[PIXELS];
        Index image[PIXELS];
        UNROLLED for (int p = 0; p < PIXELS; p++) {
            image[p] = lesser(pixel(p), Index(pixels) - 1);
            left[p] = columns.first(image[p]);
            top[p] = rows.first(image[p]);
        }

        const Index taps = rows.taps * columns.taps, volume = taps * Index(depth);
        T sums[FILTERS][PIXELS] = {};
        const T* tap = weights + filter * volume;
        ROLLED for (Offset row = 0; row < Offset(rows.taps); row++) {
            ROLLED for (Offset column = 0; column < Offset(columns.taps); column++, tap++) {
                bool inside[PIXELS];
                Offset at[PIXELS];
                UNROLLED for (int p = 0; p < PIXELS; p++) {
                    const Offset y = top[p] + row * Offset(rows.dilation), x = left[p] + column * Offset(columns.dilation);
                    inside[p] = rows.has(y) && columns.has(x);
                    at[p] = !inside[p] ? 0 : Offset(image[p]) * Offset(image_stride) + y * Offset(rows.sample_stride) +
                                                 x * Offset(columns.sample_stride);
                }
                for (Index channel = 0; channel < Index(depth); channel++) {
                    const T* plane = images + Offset(group * Index(depth) + channel) * Offset(channel_stride);
                    T samples[PIXELS];
                    UNROLLED for (int p = 0; p < PIXELS; p++) samples[p] = inside[p] ? plane[at[p]] : T(0);
                    UNROLLED for (int f = 0; f < FILTERS; f++) {
                        const T weight = tap[lesser(f, filters - 1) * volume + channel * taps];
                        UNROLLED for (int p = 0; p < PIXELS; p++) sums[f][p] = multiply_add(samples[p], weight, sums[f][p]);
                    }
                }
            }
        }

        const Index area = rows.outputs.value * columns.outputs.value;
        UNROLLED for (int p = 0; p < PIXELS; p++) {
            if (pixel(p) >= Index(pixels)) break;
            T* first = out + (image[p] * Index(groups * group_filters) + filter) * area + (pixel(p) - image[p] * area);
            UNROLLED for (int f = 0; f < FILTERS; f++) {
                if (f < filters) first[f * area] = sums[f][p];
            }
        }
    }
};
