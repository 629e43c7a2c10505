// A libcuda.so.1 that runs kernels, with the calls that the launcher makes. It has one GPU, of capability 9.0.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>

#include "core/interpreter.h"

struct CUfunc_st {
  ptx::Module &module;
  std::string name;
};

struct CUmod_st {
  std::unique_ptr<ptx::Module> code;
  std::deque<CUfunc_st> functions;
};

struct CUctx_st {};
struct CUstream_st {};

namespace {

CUctx_st primary;
CUstream_st stream;
thread_local CUcontext current, pushed_over;
CUresult fault;

template <class T, class Value>
CUresult give(T *out, Value value) {
  return *out = value, CUDA_SUCCESS;
}

template <class Work>
CUresult reporting_faults(Work work) {
  auto lock = ptx::lock();
  try {
    return work(), CUDA_SUCCESS;
  } catch (const ptx::Fault &error) {
    std::fprintf(stderr, "interpreter: %s\n", error.what());
    return fault = CUresult(error.code);
  }
}

void *on_host(CUdeviceptr address) { return reinterpret_cast<void *>(address); }

}  // namespace

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuGetErrorString(CUresult, const char **text) { return give(text, "refused by the interpreter"); }
CUresult cuDriverGetVersion(int *version) { return give(version, CUDA_VERSION); }
CUresult cuDeviceGetCount(int *count) { return give(count, 1); }
CUresult cuDeviceGet(CUdevice *device, int) { return give(device, 0); }
CUresult cuDeviceGetName(char *name, int size, CUdevice) {
  return std::snprintf(name, size, "PTX interpreter"), CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice) {
  return give(value, attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice) { return give(context, &primary); }
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxGetCurrent(CUcontext *context) { return give(context, current); }
CUresult cuCtxSetCurrent(CUcontext context) { return give(&current, context); }
CUresult cuCtxPushCurrent(CUcontext context) { return pushed_over = current, give(&current, context); }
CUresult cuCtxPopCurrent(CUcontext *context) { return *context = current, give(&current, pushed_over); }
CUresult cuStreamCreate(CUstream *out, unsigned) { return give(out, &stream); }
CUresult cuStreamSynchronize(CUstream) { return fault; }
CUresult cuStreamDestroy(CUstream) { return CUDA_SUCCESS; }

CUresult cuModuleLoadData(CUmodule *module, const void *data) {
  const char *bytes = static_cast<const char *>(data);
  auto image = std::strncmp(bytes, "\x50\xED\x55\xBA", 4) ? ptx::Image{0, bytes} : ptx::newest_ptx(bytes);
  if (!image) return CUDA_ERROR_NO_BINARY_FOR_GPU;
  return reporting_faults([&] { *module = new CUmod_st{ptx::Module::load({image->ptx}), {}}; });
}

CUresult cuModuleUnload(CUmodule module) {
  return reporting_faults([&] { delete module; });
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  if (!module->code->has_kernel(name)) return CUDA_ERROR_NOT_FOUND;
  return give(function, &module->functions.emplace_back(CUfunc_st{*module->code, name}));
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module, const char *name) {
  auto lock = ptx::lock();
  auto found = module->code->variable(name);
  if (!found) return CUDA_ERROR_NOT_FOUND;
  return *size = found->size, give(address, reinterpret_cast<CUdeviceptr>(found->start));
}

CUresult cuFuncGetAttribute(int *threads, CUfunction_attribute, CUfunction) { return give(threads, 1024); }
CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int) { return CUDA_SUCCESS; }

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
  void *block;
  if (posix_memalign(&block, 256, size)) return CUDA_ERROR_OUT_OF_MEMORY;
  ptx::lock(), ptx::declare_memory(block, size);
  return give(address, reinterpret_cast<CUdeviceptr>(block));
}

CUresult cuMemFree(CUdeviceptr address) {
  ptx::lock(), ptx::forget_memory(on_host(address));
  return std::free(on_host(address)), CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream) {
  return std::memcpy(on_host(to), from, size), fault;
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream) {
  return std::memcpy(to, on_host(from), size), fault;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                        unsigned bz, unsigned shared, CUstream, void **arguments, void **) {
  return reporting_faults(
      [&] { function->module.launch(function->name, {{gx, gy, gz}, {bx, by, bz}, shared}, arguments); });
}
