// The custom operator that runs a stretch inside Paddle's executors.
#include "paddle/phi/api/ext/op_meta_info.h"
#include "paddle/phi/backends/context_pool.h"
#include "paddle/phi/core/dense_tensor.h"
#include "paddle/phi/core/enforce.h"
#include "registry.h"

namespace paddle_kernels::engine {
namespace {

// An operator's number of outputs is fixed, so there is one for each number up to this.
// paddle_kernels/engine/stretch.py has it too.
constexpr int kMostOutputs = 16;

// Some of Paddle's kernels allocate nothing for one. An input that was never filled has one axis.
bool IsEmptyBatch(const paddle::Tensor& tensor) {
  return tensor.numel() == 0 && tensor.dims().size() > 1;
}

const phi::DenseTensor& Checked(const paddle::Tensor& tensor) {
  Require(tensor.is_dense_tensor() && (tensor.impl()->has_allocation() || IsEmptyBatch(tensor)),
          "an input has no data. Fill every input of the predictor before each run");
  const auto& dense = static_cast<const phi::DenseTensor&>(*tensor.impl());
  if (dense.dtype() != phi::DataType::FLOAT32) {
    Fail("the model expects float32, but got ", phi::DataTypeToString(dense.dtype()));
  }
  if (dense.numel() == 0) return dense;
  Require(dense.meta().is_contiguous(), "an input is not contiguous");
  // A handle can be given a larger shape without being filled again.
  Require(dense.numel() * sizeof(float) + dense.meta().offset <= dense.capacity(),
          "an input has less data than its shape needs. Fill it again after a reshape");
  return dense;
}

std::vector<paddle::Tensor> RunStretch(const std::vector<paddle::Tensor>& x, int64_t number) try {
  std::vector<const float*> inputs;
  std::vector<Shape> shapes;
  for (const paddle::Tensor& tensor : x) {
    const phi::DenseTensor& dense = Checked(tensor);
    inputs.push_back(dense.numel() ? dense.data<float>() : nullptr);
    shapes.emplace_back(dense.dims().Get(), dense.dims().Get() + dense.dims().size());
  }
  std::vector<paddle::Tensor> outputs;
  const phi::DeviceContext* cpu = phi::DeviceContextPool::Instance().Get(phi::CPUPlace());
  FindStretch(number)->Run(inputs, shapes, [&](const Shape& shape) {
    auto output = std::make_shared<phi::DenseTensor>();
    output->Resize(phi::DDim(shape.begin(), shape.rank()));
    outputs.emplace_back(output);
    return cpu->Alloc<float>(output.get());
  });
  return outputs;
} catch (const Error& error) {
  PADDLE_THROW(
      common::errors::InvalidArgument("The model cannot run on these inputs: %s.", error.what()));
}

template <int kOutputs>
void Declare() {
  using Dims = std::vector<int64_t>;
  using Attributes = std::vector<paddle::any>;
  std::vector<std::string> outputs;
  for (int i = 0; i < kOutputs; ++i) outputs.push_back("Out" + std::to_string(i));
  paddle::OpMetaInfoBuilder("paddle_kernels_stretch_" + std::to_string(kOutputs), 0)
      .Inputs({paddle::Vec("X")})
      .Outputs(std::move(outputs))
      .Attrs({"number: int64_t"})
      .SetKernelFn(PD_KERNEL(RunStretch))
      // The kernel gives each output its real shape.
      .SetInferShapeFn([](const std::vector<Dims>&, const std::vector<std::vector<Dims>>&,
                          const Attributes&) { return std::vector<Dims>(kOutputs, Dims{0}); })
      .SetInferDtypeFn(
          [](const std::vector<phi::DataType>&, const std::vector<std::vector<phi::DataType>>&,
             const Attributes&) { return std::vector(kOutputs, phi::DataType::FLOAT32); });
  if constexpr (kOutputs > 1) Declare<kOutputs - 1>();
}

}  // namespace

// Not done on loading, or Paddle would list ours among the operators of a user's own extension.
extern "C" [[gnu::visibility("default")]] void paddle_kernels_declare_operators() {
  [[maybe_unused]] static const bool declared = (Declare<kMostOutputs>(), true);
}

}  // namespace paddle_kernels::engine
