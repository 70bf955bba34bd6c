// Streams and events. Work is deferred until the host waits, and then only what that wait depends
// on runs, so a reader that does not wait for its writer sees old data. When reversed, the other
// streams instead run as far ahead as they may, which shows a writer that does not wait for a
// reader.
#include <algorithm>
#include <chrono>
#include <deque>
#include <memory>
#include <vector>

#include "stand_in.h"

// One recording of an event.
struct Mark {
    Stream *stream;
    bool reached = false;
    double milliseconds = 0;
};

struct Step {
    std::function<void()> work;
    std::shared_ptr<Mark> awaited;
};

struct Stream {
    long number;
    std::deque<Step> steps;
};

struct Event {
    bool is_timed;
    std::shared_ptr<Mark> mark;
};

namespace {

// Two digits: the number of the waiting stream and that of the awaited one, in order of creation.
const long DROPPED_WAIT = setting("STAND_IN_DROP_WAIT", -1);
std::vector<Stream *> streams;

void reach(const Mark &mark);

void run_front(Stream *stream) {
    Step step = std::move(stream->steps.front());
    stream->steps.pop_front();
    if (step.work) step.work();
}

bool can_run(const Stream *stream) {
    if (stream->steps.empty()) return false;
    const auto &awaited = stream->steps.front().awaited;
    return !awaited || awaited->reached;
}

void advance(Stream *stream) {
    if (auto awaited = stream->steps.front().awaited) reach(*awaited);
    for (Stream *other : streams)
        while (REVERSED && other != stream && can_run(other)) run_front(other);
    if (can_run(stream)) run_front(stream);
}

void reach(const Mark &mark) {
    while (!mark.reached) advance(mark.stream);
}

void finish(Stream *stream) {
    if (stream->steps.empty()) return;
    expose_device_memory(true);
    while (!stream->steps.empty()) advance(stream);
    expose_device_memory(false);
}

double now() {
    auto time = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::milli>(time).count();
}

}  // namespace

void enqueue(Stream *stream, std::function<void()> work) {
    if (!stream) fault("the default stream would hold up the caller's own work");
    stream->steps.push_back({std::move(work), nullptr});
}

void drain() {
    for (Stream *stream : streams) finish(stream);
}

extern "C" {

Result cuStreamCreate(Stream **stream, unsigned) {
    ENTER;
    streams.push_back(*stream = new Stream{long(streams.size()) + 1, {}});
    return SUCCESS;
}

Result cuStreamSynchronize(Stream *stream) {
    ENTER;
    note("wait");
    finish(stream);
    return SUCCESS;
}

Result cuStreamDestroy_v2(Stream *stream) {
    ENTER;
    finish(stream);
    streams.erase(std::find(streams.begin(), streams.end(), stream));
    delete stream;
    return SUCCESS;
}

Result cuStreamWaitEvent(Stream *stream, Event *event, unsigned) {
    ENTER;
    if (!event->mark || event->mark->reached) return SUCCESS;
    if (stream->number * 10 + event->mark->stream->number != DROPPED_WAIT)
        stream->steps.push_back({nullptr, event->mark});
    return SUCCESS;
}

Result cuEventCreate(Event **event, unsigned flags) {
    enum { DISABLE_TIMING = 2 };
    ENTER;
    *event = new Event{!(flags & DISABLE_TIMING), nullptr};
    return SUCCESS;
}

Result cuEventDestroy_v2(Event *event) {
    ENTER;
    delete event;
    return SUCCESS;
}

Result cuEventRecord(Event *event, Stream *stream) {
    ENTER;
    if (event->is_timed) note("timing event");
    auto mark = event->mark = std::make_shared<Mark>(Mark{stream});
    enqueue(stream, [mark] { *mark = {nullptr, true, now()}; });
    return SUCCESS;
}

Result cuEventSynchronize(Event *event) {
    ENTER;
    note("wait");
    if (!event->mark) return SUCCESS;
    expose_device_memory(true);
    reach(*event->mark);
    expose_device_memory(false);
    return SUCCESS;
}

Result cuEventElapsedTime(float *milliseconds, Event *start, Event *end) {
    ENTER;
    if (!start->is_timed || !end->is_timed || !start->mark || !end->mark) return INVALID_VALUE;
    if (!start->mark->reached || !end->mark->reached) return NOT_READY;
    *milliseconds = end->mark->milliseconds - start->mark->milliseconds;
    return SUCCESS;
}

}  // extern "C"
