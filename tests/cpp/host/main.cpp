// One program for all the tests of `asmvm exec`, so that it is built once. Its argument picks what it does.
#include <acl/acl.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

void launch(float* z, float* x, int rows, void* stream, bool guarded = true);

int main(int, char** words) {
    auto does = [&](const char* what) { return !std::strcmp(words[1], what); };
    float host[128], *x, *z;
    for (int i = 0; i < 128; ++i) host[i] = i;
    aclrtStream stream, other;
    aclrtEvent event;
    aclrtCreateStream(&stream);
    aclrtCreateStream(&other);
    aclrtCreateEvent(&event);
    aclrtMalloc((void**)&x, sizeof host, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void**)&z, sizeof host, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(x, sizeof host, host, sizeof host / (does("half-input") || does("half-used") || does("half-again") ? 2 : 1), ACL_MEMCPY_HOST_TO_DEVICE);
    if (does("in-place")) z = x;
    if (does("crash")) x[0] = 1;
    if (does("spin")) {
        std::printf("%d\n", getpid());
        std::fflush(stdout);
        for (;;) sleep(1);
    }

    if (does("halves")) launch((z = x) + 64, x, 1, stream);
    else if (does("padding")) launch(z, x + 8, 2, stream);
    else if (does("overlap")) launch((z = x), x + 32, 1, stream), launch(x + 8, x, 1, stream);
    else launch(z, x, does("half-output") ? 1 : does("too-many") ? 3 : 2, stream, !does("racy"));
    if (does("half-again")) launch(z, z, 2, stream);
    if (does("event")) aclrtRecordEvent(event, stream), aclrtStreamWaitEvent(other, event);
    if (does("event") || does("two-streams")) launch(z, z, 2, stream = other);
    if (does("graph") || does("graph-unjoined")) {
        aclmdlRI graph;
        aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
        aclrtRecordEvent(event, stream), aclrtStreamWaitEvent(other, event);
        launch(z, z, 2, other);
        if (does("graph")) aclrtRecordEvent(event, other), aclrtStreamWaitEvent(stream, event);
        if (aclrtSynchronizeStream(other) == ACL_SUCCESS) return 9;
        aclmdlRICaptureEnd(stream, &graph);
        for (int trip = 0; trip < 2; ++trip) aclmdlRIExecuteAsync(graph, stream);
        aclmdlRIDestroy(graph);
    }

    if (!does("no-wait")) aclrtSynchronizeStream(stream);
    if (does("free-host") && aclrtFree(host) == ACL_SUCCESS) return 9;
    if (does("freed")) aclrtFree(z);
    aclrtMemcpy(host, sizeof host, z + does("past-end"), does("half-used") ? 256 : 512, ACL_MEMCPY_DEVICE_TO_HOST);
    for (float each : host) std::printf("%.9g ", each);
    return does("fail") * 7;
}
