// Just enough of Paddle's run time to call its header code, whose .cc files are
// not in the wheel. Error paths stay unresolved: reaching one ends the program.
#pragma once

#include <numeric>

#include "paddle/phi/backends/cpu/cpu_context.h"
#include "paddle/phi/backends/cpu/cpu_info.h"
#include "paddle/phi/core/dense_tensor.h"
#include "unsupported/Eigen/CXX11/Tensor"

namespace common {
DDim::DDim() : rank_(0) {}
DDim::DDim(const DDim& other) : rank_(0) { CopyFrom(other); }
DDim::DDim(std::initializer_list<int64_t> sizes) : rank_(sizes.size()) {
  std::copy(sizes.begin(), sizes.end(), GetMutable());
}
DDim::DDim(const int64_t* sizes, int rank) : rank_(rank) { std::copy_n(sizes, rank, GetMutable()); }
bool DDim::operator==(const DDim& other) const {
  return std::equal(Get(), Get() + size(), other.Get(), other.Get() + other.size());
}
DDim make_ddim(std::initializer_list<int64_t> sizes) { return sizes; }
DDim make_ddim(const std::vector<int64_t>& sizes) { return DDim(sizes.data(), sizes.size()); }
DDim make_ddim(const std::vector<int>& sizes) {
  return make_ddim(std::vector<int64_t>(sizes.begin(), sizes.end()));
}
int arity(const DDim& dims) { return dims.size(); }
int64_t product(const DDim& dims) {
  return std::accumulate(dims.Get(), dims.Get() + dims.size(), 1L, std::multiplies<>());
}
}  // namespace common

namespace phi {
template <typename Base, typename Derived>
TypeInfoTraits<Base, Derived>::TypeInfoTraits() {}

Place::Place(AllocationType type, const std::string&) : alloc_type_(type) {}
DenseTensorMeta::DenseTensorMeta() {}
DenseTensor::DenseTensor() {}
DenseTensor::~DenseTensor() {}
int64_t DenseTensor::numel() const { return product(meta_.dims); }
const Place& DenseTensor::place() const { std::abort(); }
void* DenseTensor::AllocateFrom(Allocator*, DataType, size_t, bool) { std::abort(); }
bool DenseTensorMeta::valid() const noexcept { return true; }
// As in Paddle, these are calls that the kernels cannot see into.
template <typename T>
[[gnu::noipa]] T* DenseTensor::data() {
  return static_cast<T*>(holder_->ptr());
}
template <typename T>
[[gnu::noipa]] const T* DenseTensor::data() const {
  return static_cast<T*>(holder_->ptr());
}

struct DeviceContext::Impl {};
struct CPUContext::Impl {};
DeviceContext::DeviceContext() {}
DeviceContext::~DeviceContext() {}
void* DeviceContext::Alloc(TensorBase*, DataType, size_t, bool, bool) const { std::abort(); }
template <typename T>
T* DeviceContext::Alloc(TensorBase* tensor, size_t, bool) const {
  return static_cast<DenseTensor*>(tensor)->data<T>();
}
CPUContext::CPUContext() {}
CPUContext::~CPUContext() {}
const Place& CPUContext::GetPlace() const {
  static const Place place(AllocationType::CPU);
  return place;
}
Eigen::DefaultDevice* CPUContext::eigen_device() const {
  static Eigen::DefaultDevice device;
  return &device;
}

// What cpu_info.cc concludes from the patched cpuid().
bool backends::cpu::MayIUse(const cpu_isa_t isa) {
  int registers[4];
  cpuid(registers, 0);
  return isa == isa_any || registers[0] != 0;
}

// A tensor over the caller's memory.
struct View : DenseTensor {
  View(const void* data, const std::vector<int64_t>& shape) {
    meta_.dims = common::make_ddim(shape);
    holder_ = std::make_shared<Allocation>(const_cast<void*>(data), 0, Place());
  }
};
}  // namespace phi
