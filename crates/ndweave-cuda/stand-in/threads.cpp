// Running a block's threads as coroutines, which take turns at each barrier.

#include <setjmp.h>
#include <ucontext.h>

#include "stand_in.h"

namespace {

constexpr unsigned MAX_THREADS = 1024, WARP = 32;
constexpr size_t STACK_BYTES = 256 << 10;

struct Thread {
    // `swapcontext` makes a system call, so only a thread's first start uses it.
    jmp_buf resume;
    char* stack;
    bool started, finished;
    // Successive exchanges alternate between two places, so one barrier is enough for each.
    unsigned offered[2], exchanges;
};

struct Barrier {
    unsigned waiting, round;
};

Thread threads[MAX_THREADS];
Barrier block_barrier, warp_barriers[MAX_THREADS / WARP];
jmp_buf scheduler;
Runtime runtime;
const Exported* kernel;
const void* argument;
// Grows whenever a thread gets further.
unsigned long progress;

__attribute__((noinline)) void yield() {
    if (!_setjmp(threads[runtime.thread.x].resume)) _longjmp(scheduler, 1);
}

void wait_at(Barrier& barrier, unsigned members) {
    const unsigned round = barrier.round;
    progress++;
    if (++barrier.waiting == members) barrier = {0, round + 1};
    while (barrier.round == round) yield();
}

void wait_for_block() { wait_at(block_barrier, kernel->threads); }

unsigned exchange_in_warp(unsigned word, int mask) {
    const unsigned self = runtime.thread.x, place = threads[self].exchanges++ % 2;
    threads[self].offered[place] = word;
    wait_at(warp_barriers[self / WARP], WARP);
    return threads[self ^ mask].offered[place];
}

void live() {
    for (;;) {
        kernel->run(&runtime, argument);
        threads[runtime.thread.x].finished = true;
        progress++;
        yield();
    }
}

__attribute__((noinline)) void start(Thread& thread) {
    static ucontext_t context;
    getcontext(&context);
    thread.stack = new char[STACK_BYTES];
    thread.started = true;
    context.uc_stack = {thread.stack, 0, STACK_BYTES};
    makecontext(&context, live, 0);
    setcontext(&context);
}

__attribute__((noinline)) void give_turn(Thread& thread) {
    if (_setjmp(scheduler)) return;
    if (thread.started) _longjmp(thread.resume, 1);
    start(thread);
}

// A warp runs until it can get no further before the next one moves, and every other block goes from
// the last thread to the first. So a missing barrier gives a wrong result.
void run_block(bool backwards) {
    const unsigned count = kernel->threads;
    for (unsigned k = 0; k < count; k++) threads[k].finished = false, threads[k].exchanges = 0;
    for (unsigned left = count; left > 0;) {
        const unsigned long before = progress;
        for (unsigned first = 0; first < count; first += WARP) {
            for (unsigned long seen = ~progress; seen != progress;) {
                seen = progress;
                for (unsigned k = first; k < first + WARP; k++) {
                    Thread& thread = threads[runtime.thread.x = backwards ? count - 1 - k : k];
                    if (thread.finished) continue;
                    give_turn(thread);
                    left -= thread.finished;
                }
            }
        }
        require(progress != before, "every thread reaches each barrier, and its whole warp each shuffle");
    }
}

} // namespace

void run_grid(const Exported& exported, unsigned blocks, const void* given) {
    static unsigned launches;
    kernel = &exported;
    argument = given;
    runtime = {{0}, {0}, wait_for_block, exchange_in_warp};
    launches++;
    for (unsigned block = 0; block < blocks; block++) {
        runtime.block.x = launches / 2 % 2 ? blocks - 1 - block : block;
        run_block((launches + block) % 2);
    }
}
