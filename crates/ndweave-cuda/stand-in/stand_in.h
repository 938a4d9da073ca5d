// What the parts of the stand-in share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>

#include "runtime.h"

// A card. Its context, its stream and its pool are each a pointer to this.
struct Card {
    // Work runs as late as it may, to show up a missing wait.
    std::deque<std::function<void()>> queue;
    size_t used = 0, kept = 0;
    bool faulted = false;

    void enqueue(std::function<void()> work);
    void drain();
};

// Holds the one lock, for the length of a call.
struct Call {
    static inline std::mutex mutex;
    std::lock_guard<std::mutex> guard{mutex};
};

// Ends the process unless the caller keeps a rule of the real library.
void require(bool holds, const char* rule);

// The card whose context is current, which there must be.
Card& current();

// Ends the process unless these bytes are all in one live allocation of the current card.
void require_allocated(const void* start, size_t bytes);

// The number in the environment variable `STAND_IN_<name>`.
long setting(const char* name, long otherwise);

void run_grid(const Exported& kernel, unsigned blocks, const void* argument);
