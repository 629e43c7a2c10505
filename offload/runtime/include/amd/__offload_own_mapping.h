// A source that includes one of HIP's headers is compiled again, on HIP's device side: see amdgpu/readings.py. A missing
// file is the quickest way to stop. An editor can't start again, and goes on with our layer.
#if defined(__OFFLOAD_LAYER) && defined(__OFFLOAD_CAN_RETRY__) && !defined(__OFFLOAD_INCLUDING_HIP)
#include <__offload_source_includes_hip>
#endif
