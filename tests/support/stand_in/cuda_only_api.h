// The calls that only the stand-in for CUDA has.
#pragma once

extern "C" {

Error cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel, void **arguments) {
  Launch how{extent(config->gridDim), extent(config->blockDim), config->dynamicSmemBytes, arguments};
  for (const cudaLaunchAttribute *each = config->attrs; each != config->attrs + config->numAttrs; ++each) {
    const auto &cluster = each->val.clusterDim;
    if (each->id == cudaLaunchAttributeClusterDimension) how.cluster = {cluster.x, cluster.y, cluster.z};
    if (each->id == cudaLaunchAttributeCooperative) how.is_cooperative = each->val.cooperative;
  }
  return launch(kernel, how);
}

Error cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, Stream) {
  return launch(kernel, {extent(grid), extent(block), shared, arguments, {}, true});
}

Error cudaGetDeviceProperties(cudaDeviceProp *device, int) {
  describe(device, device::capability() / 10);
  device->minor = device::capability() % 10;
  device->warpSize = 32;
  device->sharedMemPerBlockOptin = device->sharedMemPerMultiprocessor = shared_per_block;
  device->cooperativeLaunch = device->managedMemory = device->canMapHostMemory = device->unifiedAddressing = 1;
  device->concurrentKernels = device->memoryPoolsSupported = 1;
  return ok;
}

#if CUDART_VERSION >= 13000
// CUDA 12 calls it by this name. Its structure has more fields, so those after `minor` lie at other offsets.
Error cudaGetDeviceProperties_v2(char *out, int index) {
  constexpr size_t size_in_cuda_12 = 1032;
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, index);
  std::memset(out, 0, size_in_cuda_12);
  std::memcpy(out, &device, offsetof(cudaDeviceProp, minor) + sizeof device.minor);
  auto put = [&](size_t offset, auto value) { std::memcpy(out + offset, &value, sizeof value); };
  put(388, device.multiProcessorCount);
  put(400, device.canMapHostMemory);
  put(576, device.concurrentKernels);
  put(604, device.unifiedAddressing);
  put(624, device.maxThreadsPerMultiProcessor);
  put(640, device.sharedMemPerMultiprocessor);
  put(652, device.managedMemory);
  put(688, device.cooperativeLaunch);
  put(696, device.sharedMemPerBlockOptin);
  put(744, device.memoryPoolsSupported);
  return ok;
}
#endif

Error cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int) {
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: return give(value, device::capability() / 10);
    case cudaDevAttrComputeCapabilityMinor: return give(value, device::capability() % 10);
    case cudaDevAttrWarpSize: return give(value, 32);
    case cudaDevAttrClockRate: return give(value, 1'000'000);
    case cudaDevAttrMultiProcessorCount: return give(value, processors);
    case cudaDevAttrMaxGridDimX:
    case cudaDevAttrMaxGridDimY:
    case cudaDevAttrMaxGridDimZ: return give(value, INT32_MAX);
    case cudaDevAttrMaxThreadsPerBlock:
    case cudaDevAttrMaxThreadsPerMultiProcessor: return give(value, threads_per_block);
    case cudaDevAttrMaxSharedMemoryPerBlock:
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return give(value, shared_per_block);
    case cudaDevAttrCooperativeLaunch:
    case cudaDevAttrManagedMemory:
    case cudaDevAttrMemoryPoolsSupported: return give(value, 1);
    default: return give(value, 0);
  }
}

Error cudaHostRegister(void *start, size_t size, unsigned) { return device::allow(start, size), ok; }
Error cudaHostUnregister(void *start) { return device::forbid(start), ok; }
Error cudaHostGetDevicePointer(void **out, void *host, unsigned) { return give(out, host); }

Error cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t rows,
                   CopyKind) {
  for (size_t row = 0; row < rows; ++row)
    copy(static_cast<char *>(to) + row * to_pitch, static_cast<const char *>(from) + row * from_pitch, width);
  return wait();
}

Error cudaLaunchHostFunc(Stream, cudaHostFn_t function, void *data) { return function(data), ok; }
Error cudaStreamAddCallback(Stream stream, cudaStreamCallback_t function, void *data, unsigned) {
  return function(stream, wait(), data), ok;
}

// Settings that change no result.
Error cudaSetDeviceFlags(unsigned) { return ok; }
Error cudaDeviceSetLimit(cudaLimit, size_t) { return ok; }
Error cudaDeviceSetCacheConfig(cudaFuncCache) { return ok; }
Error cudaFuncSetCacheConfig(const void *kernel, cudaFuncCache) { return ask_about(kernel); }
Error cudaStreamAttachMemAsync(Stream, void *, size_t, unsigned) { return ok; }
Error cudaStreamSetAttribute(Stream, cudaStreamAttrID, const cudaStreamAttrValue *) { return ok; }
Error cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int) { return give_handle(pool); }
Error cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void *) { return ok; }

}  // extern "C"
