/* AMD GPUs, through HSA: agents and executables. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hsa_copies.h"
#include "hsa_memory.h"
#include "hsa_queue.h"
#include "hsa_session.h"

#define CALL OFFLOAD_HSA_CALL
#define RUNTIME "libhsa-runtime64.so.1"
#ifndef OFFLOAD_ROCM_PLACE
#define OFFLOAD_ROCM_PLACE "/opt/rocm"
#endif

static const void *match(const offload_library *library, const struct offload_gpu *gpu) {
    const char *id = gpu->device.arch;
    size_t length = strcspn(id, ":");
    for (unsigned i = 0; i < library->amd_match_count; i++) {
        const struct offload_amd_match *each = &library->amd_matches[i];
        bool same_processor = strlen(each->processor) == length && !memcmp(each->processor, id, length);
        if (same_processor && strstr(id, each->sramecc) && strstr(id, each->xnack)) return each->image;
    }
    return NULL;
}

/* Unlike the agent's name, its ISA's has the modes: amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-. */
static offload_status read_target_id(struct offload_hsa *hsa, hsa_agent_t agent, offload_device *device) {
    hsa_isa_t isa;
    uint32_t length;
    char name[128] = "";
    OFFLOAD_TRY(CALL(hsa, hsa_agent_get_info, agent, HSA_AGENT_INFO_ISA, &isa));
    OFFLOAD_TRY(CALL(hsa, hsa_isa_get_info_alt, isa, HSA_ISA_INFO_NAME_LENGTH, &length));
    if (length < sizeof name) OFFLOAD_TRY(CALL(hsa, hsa_isa_get_info_alt, isa, HSA_ISA_INFO_NAME, name));
    const char *id = strstr(name, "gfx");
    snprintf(device->arch, sizeof device->arch, "%.*s", (int)sizeof device->arch - 1, id ? id : "unknown");
    return OFFLOAD_SUCCESS;
}

static offload_status add_if_gpu(struct offload_hsa *hsa, hsa_agent_t agent) {
    struct offload_session *session = &hsa->session;
    struct offload_gpu gpu = {.handle = agent.handle};
    int type;
    OFFLOAD_TRY(CALL(hsa, hsa_agent_get_info, agent, HSA_AGENT_INFO_DEVICE, &type));
    if (type != HSA_DEVICE_TYPE_GPU) return OFFLOAD_SUCCESS;
    OFFLOAD_TRY(CALL(hsa, hsa_agent_get_info, agent, HSA_AMD_AGENT_INFO_PRODUCT_NAME, gpu.device.name));
    if (!gpu.device.name[0]) strcpy(gpu.device.name, "AMD GPU");
    OFFLOAD_TRY(read_target_id(hsa, agent, &gpu.device));
    struct offload_gpu *grown = realloc(session->gpus, (session->gpu_count + 1) * sizeof gpu);
    if (!grown) return offload_no_host_memory(session->error);
    session->gpus = grown;
    session->gpus[session->gpu_count++] = gpu;
    return OFFLOAD_SUCCESS;
}

static hsa_status_t visit_agent(hsa_agent_t agent, void *hsa) {
    return add_if_gpu(hsa, agent) ? HSA_STATUS_INFO_BREAK : HSA_STATUS_SUCCESS;
}

static bool has_runtime(const char *root, char path[PATH_MAX]) {
    return snprintf(path, PATH_MAX, "%s/lib/" RUNTIME, root) < PATH_MAX && !access(path, F_OK);
}

/* The default release, or else the newest. From ROCm 7.9 on, each is a folder in the usual place. */
static bool find_installed_runtime(char path[PATH_MAX]) {
    static const char *const patterns[] = {OFFLOAD_ROCM_PLACE, OFFLOAD_ROCM_PLACE "/core",
                                           OFFLOAD_ROCM_PLACE "/core-*", OFFLOAD_ROCM_PLACE "-*"};
    bool found = false;
    for (size_t i = 0; !found && i < OFFLOAD_COUNT(patterns); i++) {
        glob_t roots = {0};
        const char *newest = NULL;
        if (!glob(patterns[i], 0, NULL, &roots))
            for (char **root = roots.gl_pathv; *root; root++)
                if ((!newest || strverscmp(*root, newest) > 0) && has_runtime(*root, path)) newest = *root;
        found = newest && has_runtime(newest, path);
        globfree(&roots);
    }
    return found;
}

static offload_status import_from(struct offload_session *session, const char *file) {
#define IMPORT(result, name, parameters) {#name, offsetof(struct offload_hsa_api, name)},
    static const struct offload_import imports[] = {OFFLOAD_HSA_FUNCTIONS(IMPORT)};
    return offload_import(session->error, file, imports, OFFLOAD_COUNT(imports), &offload_hsa_of(session)->api,
                          &session->shared_object);
}

/* The loader's choice comes first: it is the copy that HIP uses, and a process can't run two. */
static offload_status import_runtime(struct offload_session *session) {
    offload_status status = import_from(session, RUNTIME);
    if (session->shared_object) return status;
    const char *chosen = secure_getenv("ROCM_PATH");
    if (chosen && !*chosen) chosen = NULL;
    char path[PATH_MAX];
    if (chosen ? has_runtime(chosen, path) : find_installed_runtime(path)) return import_from(session, path);
    offload_append(session->error, "; %s has none either. Set ROCM_PATH to ROCm's folder",
                   chosen ? chosen : OFFLOAD_ROCM_PLACE);
    return status;
}

static offload_status start(struct offload_session *session) {
    struct offload_hsa *hsa = offload_hsa_of(session);
    OFFLOAD_TRY(import_runtime(session));
    hsa_status_t result = hsa->api.hsa_init();
    /* The runtime gives this for every failure to start, and its own text for it misleads. */
    if (result == HSA_STATUS_ERROR_OUT_OF_RESOURCES)
        return offload_fail(session->error, OFFLOAD_NO_DEVICE, "hsa_init finds no GPU, or may not open /dev/kfd");
    OFFLOAD_TRY(offload_hsa_check(hsa, "hsa_init", result));
    hsa->initialised = true;
    result = hsa->api.hsa_iterate_agents(visit_agent, hsa);
    if (result == HSA_STATUS_INFO_BREAK) return OFFLOAD_DRIVER_ERROR; /* add_if_gpu has said why */
    return offload_hsa_check(hsa, "hsa_iterate_agents", result);
}

/* The runtime counts its users, so other contexts and HIP keep theirs. */
static void stop(struct offload_session *session) {
    struct offload_hsa *hsa = offload_hsa_of(session);
    if (hsa->initialised) hsa->api.hsa_shut_down();
}

static offload_status open_gpu(struct offload_session *session, const struct offload_gpu *gpu) {
    struct offload_hsa *hsa = offload_hsa_of(session);
    hsa->agent.handle = gpu->handle;
    OFFLOAD_TRY(offload_hsa_find_pools(hsa));
    return offload_hsa_create_queue(hsa);
}

/* After a fault, only destroying the queue makes sure that no wave is left running. */
static void finish(struct offload_session *session) {
    offload_hsa_wait(session);
    offload_hsa_destroy_queue(offload_hsa_of(session));
}

static void close_gpu(struct offload_session *session) {
    struct offload_hsa *hsa = offload_hsa_of(session);
    offload_hsa_destroy_queue(hsa);
    if (hsa->staging) hsa->api.hsa_amd_memory_pool_free(hsa->staging);
    hsa->staging = NULL;
}

/* HSA has no state per thread. */
static offload_status enter(struct offload_session *session) {
    (void)session;
    return OFFLOAD_SUCCESS;
}

static void leave(struct offload_session *session) { (void)session; }

static offload_status load_executable(struct offload_hsa *hsa, struct offload_module *module) {
    const struct offload_amd_image *image = module->match;
    hsa_code_object_reader_t reader;
    hsa_executable_t executable;
    OFFLOAD_TRY(CALL(hsa, hsa_code_object_reader_create_from_memory, image->code, image->size, &reader));
    module->reader = reader.handle;
    OFFLOAD_TRY(CALL(hsa, hsa_executable_create_alt, HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL,
                     &executable));
    module->handle = executable.handle;
    OFFLOAD_TRY(CALL(hsa, hsa_executable_load_agent_code_object, executable, hsa->agent, reader, NULL, NULL));
    return CALL(hsa, hsa_executable_freeze, executable, NULL);
}

static offload_status load(struct offload_session *session, struct offload_module *module) {
    const struct offload_amd_image *image = module->match;
    offload_status status = load_executable(offload_hsa_of(session), module);
    if (status == OFFLOAD_NO_IMAGE)
        offload_append(session->error, ". %s's %s needs %s or newer", module->library->name, image->arch, image->needs);
    return status ? status : offload_hsa_reserve_kernargs(offload_hsa_of(session), image->kernarg_stride);
}

/* The reader must outlive the executable. */
static void unload(struct offload_session *session, struct offload_module *module) {
    const struct offload_hsa_api *api = &offload_hsa_of(session)->api;
    if (module->handle) api->hsa_executable_destroy((hsa_executable_t){module->handle});
    if (module->reader) api->hsa_code_object_reader_destroy((hsa_code_object_reader_t){module->reader});
}

static offload_status find_symbol(struct offload_hsa *hsa, const struct offload_module *module, const char *name,
                                  hsa_executable_symbol_t *symbol) {
    return CALL(hsa, hsa_executable_get_symbol_by_name, (hsa_executable_t){module->handle}, name, &hsa->agent, symbol);
}

static offload_status find_kernel(struct offload_session *session, struct offload_module *module, unsigned kernel) {
    struct offload_hsa *hsa = offload_hsa_of(session);
    const struct offload_amd_image *image = module->match;
    hsa_executable_symbol_t symbol;
    uint64_t object;
    if (!image->kernels[kernel].symbol) return OFFLOAD_NOT_FOUND;
    OFFLOAD_TRY(find_symbol(hsa, module, image->kernels[kernel].symbol, &symbol));
    OFFLOAD_TRY(CALL(hsa, hsa_executable_symbol_get_info, symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &object));
    module->functions[kernel].handle = object;
    return OFFLOAD_SUCCESS;
}

static offload_status find_variable(struct offload_session *session, struct offload_module *module, const char *name,
                                    void **address, size_t *size) {
    struct offload_hsa *hsa = offload_hsa_of(session);
    hsa_executable_symbol_t symbol;
    int kind;
    uint64_t place;
    uint32_t bytes;
    OFFLOAD_TRY(find_symbol(hsa, module, name, &symbol));
    OFFLOAD_TRY(CALL(hsa, hsa_executable_symbol_get_info, symbol, HSA_EXECUTABLE_SYMBOL_INFO_TYPE, &kind));
    if (kind != HSA_SYMBOL_KIND_VARIABLE) return OFFLOAD_NOT_FOUND;
    OFFLOAD_TRY(CALL(hsa, hsa_executable_symbol_get_info, symbol, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS, &place));
    OFFLOAD_TRY(CALL(hsa, hsa_executable_symbol_get_info, symbol, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE, &bytes));
    *address = (void *)(uintptr_t)place;
    *size = bytes;
    return OFFLOAD_SUCCESS;
}

OFFLOAD_ONE_COPY const struct offload_driver offload_hsa_driver = {
    .maker = "AMD",
    .session_size = sizeof(struct offload_hsa),
    .match = match,
    .start = start,
    .stop = stop,
    .open = open_gpu,
    .close = close_gpu,
    .enter = enter,
    .leave = leave,
    .load = load,
    .unload = unload,
    .find_kernel = find_kernel,
    .find_variable = find_variable,
    .allocate = offload_hsa_allocate,
    .release = offload_hsa_release,
    .copy_to_device = offload_hsa_copy_to_device,
    .copy_to_host = offload_hsa_copy_to_host,
    .launch = offload_hsa_launch,
    .wait = offload_hsa_wait,
    .finish = finish,
};
