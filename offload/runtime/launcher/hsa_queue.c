#include "hsa_queue.h"

#include <sched.h>
#include <string.h>

#include "hsa_memory.h"

#define CALL OFFLOAD_HSA_CALL
#define DIMENSIONS 3 /* always, as in HIP */
#define WAKES_PER_SECOND 20

_Static_assert(sizeof(void *) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "packets need a 64-bit LE host");

static void record_fault(hsa_status_t status, hsa_queue_t *ring, void *data) {
    (void)ring;
    ((struct offload_hsa_queue *)data)->fault = status;
}

/* A fault stops the queue for good, and its signals never drop. */
static inline offload_status check_fault(struct offload_hsa *hsa) {
    hsa_status_t fault = hsa->queue.fault;
    if (!fault) return OFFLOAD_SUCCESS;
    offload_hsa_check(hsa, "an earlier launch failed", fault);
    return OFFLOAD_DRIVER_ERROR;
}

OFFLOAD_ONE_COPY offload_status offload_hsa_create_queue(struct offload_hsa *hsa) {
    struct offload_hsa_queue *queue = &hsa->queue;
    uint32_t least, most;
    uint64_t ticks_per_second;
    OFFLOAD_TRY(CALL(hsa, hsa_system_get_info, HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &ticks_per_second));
    OFFLOAD_TRY(CALL(hsa, hsa_agent_get_info, hsa->agent, HSA_AGENT_INFO_QUEUE_MIN_SIZE, &least));
    OFFLOAD_TRY(CALL(hsa, hsa_agent_get_info, hsa->agent, HSA_AGENT_INFO_QUEUE_MAX_SIZE, &most));
    queue->patience = ticks_per_second / WAKES_PER_SECOND;
    for (unsigned slot = 0; slot < OFFLOAD_HSA_SLOTS; slot++) {
        hsa_signal_t signal;
        OFFLOAD_TRY(CALL(hsa, hsa_signal_create, 0, 0, NULL, &signal));
        queue->signals[slot] = signal;
    }
    /* With more packets than slots, a launch sleeps on a signal where it would otherwise poll for room. */
    uint32_t size = 2 * OFFLOAD_HSA_SLOTS;
    size = size < least ? least : size > most ? most : size;
    hsa_queue_t *ring;
    OFFLOAD_TRY(CALL(hsa, hsa_queue_create, hsa->agent, size, HSA_QUEUE_TYPE_SINGLE, record_fault, queue, UINT32_MAX,
                     UINT32_MAX, &ring));
    queue->ring = ring;
    return OFFLOAD_SUCCESS;
}

OFFLOAD_ONE_COPY void offload_hsa_destroy_queue(struct offload_hsa *hsa) {
    struct offload_hsa_queue *queue = &hsa->queue;
    if (queue->ring) hsa->api.hsa_queue_destroy(queue->ring);
    for (unsigned slot = 0; slot < OFFLOAD_HSA_SLOTS; slot++)
        if (queue->signals[slot].handle) hsa->api.hsa_signal_destroy(queue->signals[slot]);
    if (queue->kernargs) hsa->api.hsa_amd_memory_pool_free(queue->kernargs);
    memset(queue, 0, sizeof *queue);
}

/* Until the first `count` launches have finished. The barrier bit makes the last of them speak for all. */
static offload_status wait_for(struct offload_hsa *hsa, uint64_t count) {
    struct offload_hsa_queue *queue = &hsa->queue;
    OFFLOAD_TRY(check_fault(hsa));
    if (queue->finished >= count) return OFFLOAD_SUCCESS;
    hsa_signal_t signal = queue->signals[(count - 1) % OFFLOAD_HSA_SLOTS];
    while (hsa->api.hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, 0, queue->patience,
                                              HSA_WAIT_STATE_BLOCKED))
        OFFLOAD_TRY(check_fault(hsa));
    queue->finished = count;
    return check_fault(hsa);
}

OFFLOAD_ONE_COPY offload_status offload_hsa_wait(struct offload_session *session) {
    struct offload_hsa *hsa = offload_hsa_of(session);
    return wait_for(hsa, hsa->queue.launched);
}

/* Called when a library is loaded, so that no launch allocates. */
OFFLOAD_ONE_COPY offload_status offload_hsa_reserve_kernargs(struct offload_hsa *hsa, size_t stride) {
    struct offload_hsa_queue *queue = &hsa->queue;
    if (stride <= queue->kernarg_stride) return OFFLOAD_SUCCESS;
    void *larger;
    OFFLOAD_TRY(wait_for(hsa, queue->launched));
    OFFLOAD_TRY(offload_hsa_allocate_visible(hsa, stride * OFFLOAD_HSA_SLOTS, &larger));
    if (queue->kernargs) hsa->api.hsa_amd_memory_pool_free(queue->kernargs);
    queue->kernargs = larger;
    queue->kernarg_stride = stride;
    return OFFLOAD_SUCCESS;
}

static bool overflows(unsigned blocks, unsigned threads) { return (uint64_t)blocks * threads > UINT32_MAX; }

/* The GPU would answer each of these with a dead queue, or with wrong results. */
static offload_status check_shape(struct offload_hsa *hsa, const struct offload_amd_kernel *kernel,
                                  const offload_shape *shape) {
    struct offload_text *error = hsa->session.error;
    offload_extent grid = shape->grid, block = shape->block;
    if (overflows(block.x, block.y) || (uint64_t)(block.x * block.y) * block.z > kernel->max_threads)
        return offload_fail(error, OFFLOAD_INVALID_ARGUMENT, "a block of this kernel has at most %u threads",
                            kernel->max_threads);
    if (overflows(grid.x, block.x) || overflows(grid.y, block.y) || overflows(grid.z, block.z))
        return offload_fail(error, OFFLOAD_INVALID_ARGUMENT,
                            "on AMD GPUs, blocks times threads must be below 2^32 in each dimension");
    if ((uint64_t)kernel->shared_bytes + shape->shared_bytes > hsa->max_shared_bytes)
        return offload_fail(error, OFFLOAD_INVALID_ARGUMENT,
                            "with the kernel's own %u bytes, that is more shared memory than this GPU's %zu a block",
                            kernel->shared_bytes, hsa->max_shared_bytes);
    return OFFLOAD_SUCCESS;
}

/* Both the slot and the packet must be free: the GPU may release either one first. */
static offload_status wait_for_room(struct offload_hsa *hsa) {
    const struct offload_hsa_queue *queue = &hsa->queue;
    OFFLOAD_TRY(wait_for(hsa, queue->launched < OFFLOAD_HSA_SLOTS ? 0 : queue->launched - OFFLOAD_HSA_SLOTS + 1));
    while (queue->launched - hsa->api.hsa_queue_load_read_index_scacquire(queue->ring) >= queue->ring->size) {
        OFFLOAD_TRY(check_fault(hsa));
        sched_yield();
    }
    return OFFLOAD_SUCCESS;
}

static void write_kernargs(unsigned char *kernargs, const struct offload_amd_kernel *kernel, const hsa_queue_t *ring,
                           const offload_shape *shape, void *const *arguments) {
    const amd_queue_t *amd = (const amd_queue_t *)ring;
    const uint64_t hidden[OFFLOAD_HIDDEN_KINDS] = {
        [OFFLOAD_HIDDEN_BLOCK_COUNT_X] = shape->grid.x,
        [OFFLOAD_HIDDEN_BLOCK_COUNT_Y] = shape->grid.y,
        [OFFLOAD_HIDDEN_BLOCK_COUNT_Z] = shape->grid.z,
        [OFFLOAD_HIDDEN_GROUP_SIZE_X] = shape->block.x,
        [OFFLOAD_HIDDEN_GROUP_SIZE_Y] = shape->block.y,
        [OFFLOAD_HIDDEN_GROUP_SIZE_Z] = shape->block.z,
        [OFFLOAD_HIDDEN_GRID_DIMS] = DIMENSIONS,
        [OFFLOAD_HIDDEN_DYNAMIC_LDS_SIZE] = shape->shared_bytes,
        [OFFLOAD_HIDDEN_PRIVATE_BASE] = amd->private_segment_aperture_base_hi,
        [OFFLOAD_HIDDEN_SHARED_BASE] = amd->group_segment_aperture_base_hi,
        [OFFLOAD_HIDDEN_QUEUE_PTR] = (uintptr_t)ring,
    };
    memset(kernargs, 0, kernel->kernarg_bytes);
    for (uint32_t i = 0; i < kernel->parameter_count + kernel->hidden_count; i++) {
        const struct offload_amd_argument *argument = &kernel->arguments[i];
        const void *value = i < kernel->parameter_count ? arguments[argument->source] : &hidden[argument->source];
        memcpy(kernargs + argument->offset, value, argument->size);
    }
}

/* The GPU may read a packet as soon as its header is valid, so header and setup go last, in one store. */
static void publish(hsa_kernel_dispatch_packet_t *packet) {
    typedef uint32_t __attribute__((may_alias)) first_word;
    /* System scope, since the host writes the kernargs, and copy engines read and write the rest. */
    uint32_t header = HSA_PACKET_TYPE_KERNEL_DISPATCH << HSA_PACKET_HEADER_TYPE | 1 << HSA_PACKET_HEADER_BARRIER |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
    uint32_t setup = DIMENSIONS << HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS;
    __atomic_store_n((first_word *)packet, header | setup << 16, __ATOMIC_RELEASE);
}

OFFLOAD_ONE_COPY offload_status offload_hsa_launch(struct offload_session *session, struct offload_module *module,
                                                   unsigned number, const offload_shape *shape,
                                                   void *const *arguments) {
    struct offload_hsa *hsa = offload_hsa_of(session);
    struct offload_hsa_queue *queue = &hsa->queue;
    const struct offload_amd_kernel *kernel = &((const struct offload_amd_image *)module->match)->kernels[number];
    OFFLOAD_TRY(check_shape(hsa, kernel, shape));
    OFFLOAD_TRY(wait_for_room(hsa));

    uint64_t index = queue->launched++;
    unsigned char *kernargs = queue->kernargs + index % OFFLOAD_HSA_SLOTS * queue->kernarg_stride;
    hsa_signal_t signal = queue->signals[index % OFFLOAD_HSA_SLOTS];
    write_kernargs(kernargs, kernel, queue->ring, shape, arguments);
    hsa->api.hsa_signal_store_relaxed(signal, 1);
    hsa->api.hsa_queue_store_write_index_relaxed(queue->ring, index + 1);

    hsa_kernel_dispatch_packet_t *packet = queue->ring->base_address;
    packet += index & (queue->ring->size - 1);
    packet->workgroup_size_x = (uint16_t)shape->block.x;
    packet->workgroup_size_y = (uint16_t)shape->block.y;
    packet->workgroup_size_z = (uint16_t)shape->block.z;
    packet->reserved0 = 0;
    packet->grid_size_x = shape->grid.x * shape->block.x;
    packet->grid_size_y = shape->grid.y * shape->block.y;
    packet->grid_size_z = shape->grid.z * shape->block.z;
    packet->private_segment_size = kernel->stack_bytes;
    packet->group_segment_size = kernel->shared_bytes + shape->shared_bytes;
    packet->kernel_object = module->functions[number].handle;
    packet->kernarg_address = kernargs;
    packet->reserved2 = 0;
    packet->completion_signal = signal;
    publish(packet);
    hsa->api.hsa_signal_store_screlease(queue->ring->doorbell_signal, (hsa_signal_value_t)index);
    return OFFLOAD_SUCCESS;
}
