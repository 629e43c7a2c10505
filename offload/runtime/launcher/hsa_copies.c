#include "hsa_copies.h"

#include <string.h>

#include "hsa_memory.h"
#include "hsa_queue.h"

#define CALL OFFLOAD_HSA_CALL
#define STAGING_BYTES ((size_t)4 << 20)

/* hsa_memory_copy takes a range that leaves its allocation for the host's memory, and gives it to memcpy. */
static offload_status check_range(struct offload_hsa *hsa, const void *device, size_t size) {
    hsa_amd_pointer_info_t known = {.size = sizeof known};
    OFFLOAD_TRY(CALL(hsa, hsa_amd_pointer_info, device, &known, NULL, NULL, NULL));
    size_t offset = (uintptr_t)device - (uintptr_t)known.agentBaseAddress;
    if (known.type == HSA_EXT_POINTER_TYPE_UNKNOWN || offset >= known.sizeInBytes)
        return offload_fail(hsa->session.error, OFFLOAD_INVALID_ARGUMENT, "the GPU has no memory at that address");
    if (size > known.sizeInBytes - offset)
        return offload_fail(hsa->session.error, OFFLOAD_INVALID_ARGUMENT, "the allocation ends after %zu bytes",
                            known.sizeInBytes - offset);
    return OFFLOAD_SUCCESS;
}

/*
 * Copies don't go through our queue, so it must drain first. They pass through a buffer of ours, because the runtime
 * would pin the caller's pages for each one, which is slow and can fail on read-only data.
 */
static offload_status prepare_copy(struct offload_hsa *hsa, const void *device, size_t size) {
    OFFLOAD_TRY(check_range(hsa, device, size));
    OFFLOAD_TRY(offload_hsa_wait(&hsa->session));
    return hsa->staging ? OFFLOAD_SUCCESS : offload_hsa_allocate_visible(hsa, STAGING_BYTES, &hsa->staging);
}

static size_t next_piece(size_t left) { return left < STAGING_BYTES ? left : STAGING_BYTES; }

OFFLOAD_ONE_COPY offload_status offload_hsa_copy_to_device(struct offload_session *session, void *device,
                                                           const void *host, size_t size) {
    struct offload_hsa *hsa = offload_hsa_of(session);
    OFFLOAD_TRY(prepare_copy(hsa, device, size));
    for (size_t done = 0, piece; (piece = next_piece(size - done)); done += piece) {
        memcpy(hsa->staging, (const char *)host + done, piece);
        OFFLOAD_TRY(CALL(hsa, hsa_memory_copy, (char *)device + done, hsa->staging, piece));
    }
    return OFFLOAD_SUCCESS;
}

OFFLOAD_ONE_COPY offload_status offload_hsa_copy_to_host(struct offload_session *session, void *host,
                                                         const void *device, size_t size) {
    struct offload_hsa *hsa = offload_hsa_of(session);
    OFFLOAD_TRY(prepare_copy(hsa, device, size));
    for (size_t done = 0, piece; (piece = next_piece(size - done)); done += piece) {
        OFFLOAD_TRY(CALL(hsa, hsa_memory_copy, hsa->staging, (const char *)device + done, piece));
        memcpy((char *)host + done, hsa->staging, piece);
    }
    return OFFLOAD_SUCCESS;
}
