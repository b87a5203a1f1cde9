// A custom device whose memory is the host's, with one kernel.

#include <cstdlib>
#include <cstring>

#include "paddle/phi/backends/device_ext.h"
#include "paddle/phi/capi/all.h"

// Lets a test tell this kernel from Paddle's fallback on the CPU.
extern "C" {
int toy_kernel_calls = 0;
}

namespace {

template <typename... Arguments>
C_Status Succeed(Arguments...) {
  return C_SUCCESS;
}

C_Status Allocate(C_Device, void** memory, size_t size) {
  *memory = std::malloc(size);
  return *memory ? C_SUCCESS : C_FAILED;
}

C_Status Release(C_Device, void* memory, size_t) {
  std::free(memory);
  return C_SUCCESS;
}

C_Status Copy(C_Device, void* target, const void* source, size_t size) {
  std::memcpy(target, source, size);
  return C_SUCCESS;
}

template <typename T>
void Abs(const phi::Context& context, const phi::DenseTensor& x, phi::DenseTensor* out) {
  T* result = context.template Alloc<T>(out);
  for (int64_t i = 0; i < x.numel(); ++i) result[i] = std::abs(x.data<T>()[i]);
  ++toy_kernel_calls;
}

}  // namespace

PD_BUILD_PHI_KERNEL(abs, toy, ALL_LAYOUT, Abs, float) {}

void InitPlugin(CustomRuntimeParams* params) {
  PADDLE_CUSTOM_RUNTIME_CHECK_VERSION(params);
  params->device_type = const_cast<char*>("toy");
  params->sub_device_type = const_cast<char*>("1");

  C_DeviceInterface& device = *params->interface;
  device.initialize = device.finalize = Succeed;
  device.init_device = device.deinit_device = device.set_device = Succeed;
  device.synchronize_device = Succeed;
  device.create_stream = Succeed;
  device.destroy_stream = device.synchronize_stream = Succeed;
  device.create_event = Succeed;
  device.destroy_event = device.synchronize_event = Succeed;
  device.record_event = device.stream_wait_event = Succeed;
  device.device_memory_allocate = Allocate;
  device.device_memory_deallocate = Release;
  device.memory_copy_h2d = device.memory_copy_d2h = device.memory_copy_d2d = Copy;
  device.get_device_count = [](size_t* count) { return *count = 1, C_SUCCESS; };
  device.get_device_list = [](size_t* ids) { return ids[0] = 0, C_SUCCESS; };
  device.get_device = [](C_Device current) { return current->id = 0, C_SUCCESS; };
  device.device_min_chunk_size = [](C_Device, size_t* size) { return *size = 64, C_SUCCESS; };
  device.device_memory_stats = [](C_Device, size_t* total, size_t* unused) {
    *total = *unused = 1 << 26;
    return C_SUCCESS;
  };
}
