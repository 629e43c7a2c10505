/* HSA dispatch: one queue with one producer, whose launches run in order. */
#ifndef OFFLOAD_HSA_QUEUE_H
#define OFFLOAD_HSA_QUEUE_H

#include "hsa_session.h"

offload_status offload_hsa_create_queue(struct offload_hsa *hsa);
void offload_hsa_destroy_queue(struct offload_hsa *hsa);
offload_status offload_hsa_reserve_kernargs(struct offload_hsa *hsa, size_t stride);
offload_status offload_hsa_launch(struct offload_session *session, struct offload_module *module, unsigned kernel,
                                  const offload_shape *shape, void *const *arguments);
offload_status offload_hsa_wait(struct offload_session *session);

#endif
