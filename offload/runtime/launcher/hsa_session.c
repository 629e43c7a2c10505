#include "hsa_session.h"

static offload_status status_of(hsa_status_t result) {
    switch (result) {
    case HSA_STATUS_ERROR_INVALID_ALLOCATION:
    case HSA_STATUS_ERROR_OUT_OF_RESOURCES: return OFFLOAD_OUT_OF_MEMORY;
    case HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS:
    case HSA_STATUS_ERROR_INVALID_ISA:
    case HSA_STATUS_ERROR_INVALID_ISA_NAME:
    case HSA_STATUS_ERROR_INVALID_CODE_OBJECT: return OFFLOAD_NO_IMAGE;
    case HSA_STATUS_ERROR_INVALID_SYMBOL_NAME: return OFFLOAD_NOT_FOUND;
    default: return OFFLOAD_DRIVER_ERROR;
    }
}

OFFLOAD_ONE_COPY offload_status offload_hsa_check(struct offload_hsa *hsa, const char *what, hsa_status_t result) {
    if (result == HSA_STATUS_SUCCESS) return OFFLOAD_SUCCESS;
    const char *text = NULL;
    if (hsa->api.hsa_status_string(result, &text) != HSA_STATUS_SUCCESS || !text) text = "unknown error";
    return offload_fail(hsa->session.error, status_of(result), "%s: %s (HSA status %#x)", what, text, (unsigned)result);
}
