#include "hsa_memory.h"

#define CALL OFFLOAD_HSA_CALL

struct pool_search {
    const struct offload_hsa_api *api;
    int segment;
    uint32_t flags; /* all of which a global pool must have */
    hsa_amd_memory_pool_t pool;
    size_t size;
};

/* Stops the search at the first pool that is fit for use. */
static hsa_status_t try_pool(hsa_amd_memory_pool_t pool, void *data) {
    struct pool_search *search = data;
    hsa_status_t (*get)(hsa_amd_memory_pool_t, int, void *) = search->api->hsa_amd_memory_pool_get_info;
    hsa_status_t result;
    int segment;
    if ((result = get(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment))) return result;
    if (segment != search->segment) return HSA_STATUS_SUCCESS;
    if (segment == HSA_AMD_SEGMENT_GLOBAL) {
        uint32_t flags;
        bool can_allocate;
        if ((result = get(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags))) return result;
        if ((result = get(pool, HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED, &can_allocate))) return result;
        if ((flags & search->flags) != search->flags || !can_allocate) return HSA_STATUS_SUCCESS;
    }
    /* A NUMA node with no memory still lists its pools. */
    if ((result = get(pool, HSA_AMD_MEMORY_POOL_INFO_SIZE, &search->size))) return result;
    if (!search->size) return HSA_STATUS_SUCCESS;
    search->pool = pool;
    return HSA_STATUS_INFO_BREAK;
}

static hsa_status_t try_pools_of_cpu(hsa_agent_t agent, void *data) {
    const struct offload_hsa_api *api = ((struct pool_search *)data)->api;
    int type;
    hsa_status_t result = api->hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
    if (result || type != HSA_DEVICE_TYPE_CPU) return result;
    return api->hsa_amd_agent_iterate_memory_pools(agent, try_pool, data);
}

static offload_status conclude(struct offload_hsa *hsa, hsa_status_t result, const char *wanted) {
    if (result == HSA_STATUS_INFO_BREAK) return OFFLOAD_SUCCESS;
    OFFLOAD_TRY(offload_hsa_check(hsa, "listing the memory pools", result));
    return offload_fail(hsa->session.error, OFFLOAD_DRIVER_ERROR, "HSA offers no usable pool for %s; see rocminfo",
                        wanted);
}

/* The one pool that kernel arguments come from. A caller has nothing left to check. */
static offload_status find_kernarg_pool(struct offload_hsa *hsa, hsa_amd_memory_pool_t *pool) {
    struct pool_search search = {
        .api = &hsa->api,
        .segment = HSA_AMD_SEGMENT_GLOBAL,
        .flags = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT | HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED,
    };
    OFFLOAD_TRY(conclude(hsa, hsa->api.hsa_iterate_agents(try_pools_of_cpu, &search), "kernel arguments"));
    *pool = search.pool;
    return OFFLOAD_SUCCESS;
}

static offload_status search_gpu(struct offload_hsa *hsa, struct pool_search *search, const char *wanted) {
    search->api = &hsa->api;
    return conclude(hsa, hsa->api.hsa_amd_agent_iterate_memory_pools(hsa->agent, try_pool, search), wanted);
}

OFFLOAD_ONE_COPY offload_status offload_hsa_find_pools(struct offload_hsa *hsa) {
    struct pool_search device = {.segment = HSA_AMD_SEGMENT_GLOBAL,
                                 .flags = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED};
    struct pool_search shared = {.segment = HSA_AMD_SEGMENT_GROUP};
    OFFLOAD_TRY(find_kernarg_pool(hsa, &hsa->kernarg_pool));
    OFFLOAD_TRY(search_gpu(hsa, &device, "device memory"));
    OFFLOAD_TRY(search_gpu(hsa, &shared, "shared memory"));
    hsa->device_pool = device.pool;
    hsa->max_shared_bytes = shared.size;
    return OFFLOAD_SUCCESS;
}

/* Whole pages of host memory that the GPU can reach. */
OFFLOAD_ONE_COPY offload_status offload_hsa_allocate_visible(struct offload_hsa *hsa, size_t size, void **address) {
    void *fresh;
    OFFLOAD_TRY(CALL(hsa, hsa_amd_memory_pool_allocate, hsa->kernarg_pool, size, 0, &fresh));
    offload_status status = CALL(hsa, hsa_amd_agents_allow_access, 1, &hsa->agent, NULL, fresh);
    if (status) hsa->api.hsa_amd_memory_pool_free(fresh);
    else *address = fresh;
    return status;
}

OFFLOAD_ONE_COPY offload_status offload_hsa_allocate(struct offload_session *session, size_t size, void **address) {
    struct offload_hsa *hsa = offload_hsa_of(session);
    return CALL(hsa, hsa_amd_memory_pool_allocate, hsa->device_pool, size, 0, address);
}

OFFLOAD_ONE_COPY offload_status offload_hsa_release(struct offload_session *session, void *address) {
    return CALL(offload_hsa_of(session), hsa_amd_memory_pool_free, address);
}
