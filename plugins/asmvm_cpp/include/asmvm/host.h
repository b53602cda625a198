// Forced into a native build, after the prelude: how a host program talks to `asmvm exec`.
//
// Device memory lives in asmvm, so every call of the runtime is a request down a pipe. host/requests.py is
// the other end.
// A guard, since host/building.py carries only macros over from the precompiled header.
#ifndef ASMVM_HOST_H
#define ASMVM_HOST_H

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <functional>
#include <map>
#include <type_traits>
#include <typeinfo>
#include <vector>

#ifdef __linux__
#include <sys/prctl.h>
#endif

// host/stubs.py looks for this word.
#undef __global__
#define __global__ asmvm_host_kernel

namespace asmvm_host {

using Word = unsigned long long;

enum Request : Word { Allocate, Free, Write, Read, Copy, Fill, Kernel, Pointer, Value, Launch, Wait, Follow, Cores, Capacity, Keep };

// As a default argument, it is the place of the call.
struct Place {
    const char* file;
    int line;
    Place(const char* file = __builtin_FILE(), int line = __builtin_LINE()) : file(file), line(line) {}
};

struct Pipes {
    int requests = -1, replies = -1;
    Pipes() {
        const char* numbers = getenv("ASMVM_PIPES");
        if (!numbers || sscanf(numbers, "%d,%d", &requests, &replies) != 2) {
            fputs("this program runs only under `asmvm exec`\n", stderr);
            _exit(2);
        }
        // Ctrl-C is for asmvm, which may be in its debugger, and which ends the program when it ends.
        signal(SIGINT, SIG_IGN);
#ifdef __linux__
        prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    }
};

inline Pipes& pipes() {
    static Pipes opened;
    return opened;
}

// Before `main`, so that a program which never calls the runtime dies with asmvm too.
inline Pipes& opened_early = pipes();

template <class Byte, class Move>
void transfer(Move move, int pipe, Byte* bytes, Word size) {
    while (size) {
        long moved = move(pipe, bytes, size);
        if (moved < 0 && errno == EINTR) continue;
        if (moved < 0 && errno == EFAULT) {
            fputs("a copy was given a host pointer to memory that the program does not have\n", stderr);
            raise(SIGSEGV);
        }
        if (moved <= 0) _exit(2);
        bytes += moved;
        size -= moved;
    }
}

inline void send(const void* data, Word size) { transfer(::write, pipes().requests, (const char*)data, size); }
inline void receive(void* data, Word size) { transfer(::read, pipes().replies, (char*)data, size); }

// Keeps the requests of one call together when threads share the device.
struct Turn {
    static inline bool taken = false;
    Turn() {
        while (__atomic_test_and_set(&taken, __ATOMIC_ACQUIRE)) usleep(100);
    }
    ~Turn() { __atomic_clear(&taken, __ATOMIC_RELEASE); }
};

inline Word ask(Request request, Place place, Word a = 0, Word b = 0, Word c = 0, const void* data = nullptr,
                Word size = 0) {
    // What the program has printed comes before what asmvm is about to report.
    fflush(stdout);
    Word head[] = {request, a, b, c, Word(place.line), strlen(place.file), size}, reply;
    send(head, sizeof head);
    send(place.file, head[5]);
    send(data, size);
    receive(&reply, sizeof reply);
    return reply;
}

inline Word call(Request request, Place place, Word a = 0, Word b = 0, Word c = 0, const void* data = nullptr,
                 Word size = 0) {
    Turn turn;
    return ask(request, place, a, b, c, data, size);
}

// For a stream, an event or a context.
inline void* new_handle() {
    static Word made = 0;
    return (void*)__atomic_add_fetch(&made, 16, __ATOMIC_RELAXED);
}

// Work that is captured from streams, to be run later and as often as wanted.
struct Graph {
    void* origin;
    // It runs on streams and events of its own, so that it gains no order from other work on the captured ones.
    std::map<void*, void*> own;
    std::vector<std::function<int()>> steps;
};

// The graph that is capturing each stream or event.
inline std::map<void*, Graph*> captured;

inline Graph* capturing(void* stream) {
    Turn turn;
    const auto found = captured.find(stream);
    return found == captured.end() ? nullptr : found->second;
}

// Calls `work` with the stream, now or whenever its graph runs.
template <class Work>
int submit(void* stream, Work work) {
    Graph* graph = capturing(stream);
    if (!graph) return work(stream);
    graph->steps.push_back([work, own = graph->own[stream]] { return work(own); });
    return 0;
}

// What follows a captured stream or event is captured with it.
inline int follow(void* waiter, void* leader) {
    if (Graph* graph = capturing(leader)) {
        Turn turn;
        captured[waiter] = graph;
        waiter = graph->own.try_emplace(waiter, new_handle()).first->second;
    }
    return submit(leader, [waiter](void* own) { return call(Follow, {}, Word(waiter), Word(own)); });
}

template <class T>
void pass(const T& argument) {
    if constexpr (std::is_pointer_v<T>) {
        ask(Pointer, {}, Word(argument));
    } else {
        ask(Value, {}, 0, 0, 0, (const void*)&argument, sizeof argument);
    }
}

inline thread_local Turn* launching = nullptr;

// The body of every kernel. The name of a type that is local to it holds the kernel's symbol.
template <class... Arguments>
void stub(Word file, const std::type_info& local, const Arguments&... arguments) {
    if (!launching) launching = new Turn;
    ask(Kernel, {}, file, 0, 0, local.name(), strlen(local.name()));
    (pass(arguments), ...);
}

// Follows the call of a kernel, for `<<<...>>>`. The second is a size of local memory, or null.
template <class Local = void*>
void launch(Place place, long long blocks, Local = {}, void* stream = nullptr) {
    const bool is_captured = captured.count(stream);
    const Word kept = ask(is_captured ? Keep : Launch, place, blocks, Word(stream));
    delete launching;
    launching = nullptr;
    if (is_captured) submit(stream, [=](void* own) { return call(Launch, place, blocks, Word(own), kept); });
}

}  // namespace asmvm_host

#endif
