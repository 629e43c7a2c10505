/* HSA's memory: which pools to use, and allocation. */
#ifndef OFFLOAD_HSA_MEMORY_H
#define OFFLOAD_HSA_MEMORY_H

#include "hsa_session.h"

offload_status offload_hsa_find_pools(struct offload_hsa *hsa);
offload_status offload_hsa_allocate_visible(struct offload_hsa *hsa, size_t size, void **address);
offload_status offload_hsa_allocate(struct offload_session *session, size_t size, void **address);
offload_status offload_hsa_release(struct offload_session *session, void *address);

#endif
