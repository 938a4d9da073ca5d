// What a compiled kernel and the stand-in driver know of each other.
#pragma once

struct Runtime {
    struct {
        unsigned x;
    } thread, block;

    void (*wait_for_block)();
    unsigned (*exchange_in_warp)(unsigned word, int mask);
};

// Each kernel's library has one of these, named `exported`.
struct Exported {
    void (*run)(const Runtime*, const void* argument);
    unsigned long argument_bytes;
    unsigned threads;
};
