/* What the parts of the HSA driver share. Each uses only those before it: session, memory, queue, copies, driver. */
#ifndef OFFLOAD_HSA_SESSION_H
#define OFFLOAD_HSA_SESSION_H

#include "driver.h"
#include "hsa_api.h"

/* The most launches that may be unfinished. Launch n uses slot n % OFFLOAD_HSA_SLOTS: a signal and its kernargs. */
#define OFFLOAD_HSA_SLOTS 64

struct offload_hsa_queue {
    hsa_queue_t *ring;
    hsa_signal_t signals[OFFLOAD_HSA_SLOTS];
    unsigned char *kernargs;
    size_t kernarg_stride;
    uint64_t launched, finished; /* counts; `launched` is also the ring's write index */
    uint64_t patience;           /* how long one wait lasts, in the runtime's ticks */
    _Atomic hsa_status_t fault;  /* set by a thread of the runtime */
};

struct offload_hsa {
    struct offload_session session;
    struct offload_hsa_api api;
    bool initialised;

    /* Of the open GPU. */
    hsa_agent_t agent;
    hsa_amd_memory_pool_t kernarg_pool, device_pool;
    size_t max_shared_bytes;
    void *staging;
    struct offload_hsa_queue queue;
};

static inline struct offload_hsa *offload_hsa_of(struct offload_session *session) {
    return (struct offload_hsa *)session;
}

offload_status offload_hsa_check(struct offload_hsa *hsa, const char *what, hsa_status_t result);
#define OFFLOAD_HSA_CALL(hsa, function, ...) offload_hsa_check(hsa, #function, (hsa)->api.function(__VA_ARGS__))

#endif
