/* Copies between the host and an AMD GPU, each after the launches before it. */
#ifndef OFFLOAD_HSA_COPIES_H
#define OFFLOAD_HSA_COPIES_H

#include "hsa_session.h"

offload_status offload_hsa_copy_to_device(struct offload_session *session, void *device, const void *host, size_t size);
offload_status offload_hsa_copy_to_host(struct offload_session *session, void *host, const void *device, size_t size);

#endif
