// The custom operator that runs a subgraph inside Paddle's executors.
#include "../engine/registry.h"
#include "paddle/phi/api/ext/op_meta_info.h"
#include "paddle/phi/backends/context_pool.h"
#include "paddle/phi/core/dense_tensor.h"
#include "paddle/phi/core/enforce.h"

namespace paddle_kernels::engine {
namespace {

// An operator's number of outputs is fixed, so there is one for each number up to this.
// paddle_kernels/engine/subgraph.py has it too.
constexpr int kMostOutputs = 16;

// In the order of Type.
constexpr phi::DataType kPaddleTypes[] = {phi::DataType::FLOAT32, phi::DataType::INT32,
                                          phi::DataType::INT64, phi::DataType::BOOL};

phi::DataType InPaddle(Type type) { return kPaddleTypes[static_cast<int>(type)]; }

// Paddle's kernels would read beyond the input's memory, so they must not be tried instead.
struct MissingData : Error {
  using Error::Error;
};

// Some of Paddle's kernels allocate nothing for one. An input that was never filled has one axis.
bool IsEmptyBatch(const paddle::Tensor& tensor) {
  return tensor.numel() == 0 && tensor.dims().size() > 1;
}

Argument ArgumentFor(const paddle::Tensor& tensor) {
  if (!tensor.is_dense_tensor() || !(tensor.impl()->has_allocation() || IsEmptyBatch(tensor))) {
    throw MissingData("An input has no data. Fill every input of the predictor before each run.");
  }
  const auto& dense = static_cast<const phi::DenseTensor&>(*tensor.impl());
  const size_t bytes = dense.numel() * phi::SizeOf(dense.dtype());
  if (bytes && bytes + dense.meta().offset > dense.capacity()) {
    throw MissingData(
        "An input has less data than its shape needs. Fill it again after a reshape.");
  }
  const auto* type = std::find(std::begin(kPaddleTypes), std::end(kPaddleTypes), dense.dtype());
  if (type == std::end(kPaddleTypes)) Fail("an input is ", phi::DataTypeToString(dense.dtype()));
  Require(dense.lod().empty(), "an input holds sequences");
  Require(!bytes || dense.meta().is_contiguous(), "an input is not contiguous");
  return {bytes ? dense.data() : nullptr,
          {dense.dims().Get(), dense.dims().Get() + dense.dims().size()},
          static_cast<Type>(type - kPaddleTypes)};
}

std::vector<paddle::Tensor> Kernel(const std::vector<paddle::Tensor>& x, int64_t number) try {
  std::vector<Argument> inputs;
  for (const paddle::Tensor& tensor : x) inputs.push_back(ArgumentFor(tensor));
  std::vector<paddle::Tensor> outputs;
  const phi::DeviceContext* cpu = phi::DeviceContextPool::Instance().Get(phi::CPUPlace());
  RunSubgraph(number, inputs, [&](const Shape& shape, Type type) {
    auto output = std::make_shared<phi::DenseTensor>();
    output->Resize(phi::DDim(shape.begin(), shape.rank()));
    outputs.emplace_back(output);
    return cpu->Alloc(output.get(), InPaddle(type));
  });
  return outputs;
} catch (const MissingData& error) {
  PADDLE_THROW(common::errors::InvalidArgument("%s", error.what()));
} catch (const Error& error) {
  // The predictor knows these words as engine.REFUSAL, and then asks Paddle's own kernels.
  PADDLE_THROW(
      common::errors::InvalidArgument("The model cannot run on these inputs: %s.", error.what()));
}

using Attributes = std::vector<paddle::any>;

std::vector<phi::DataType> OutputTypes(const std::vector<phi::DataType>&,
                                       const std::vector<std::vector<phi::DataType>>&,
                                       const Attributes& attributes) {
  const auto subgraph = FindSubgraph(paddle::any_cast<int64_t>(attributes.at(0)));
  std::vector<phi::DataType> types;
  for (const Type type : subgraph->output_types()) types.push_back(InPaddle(type));
  return types;
}

template <int kOutputs>
void Declare() {
  using Dims = std::vector<int64_t>;
  std::vector<std::string> outputs;
  for (int i = 0; i < kOutputs; ++i) outputs.push_back("Out" + std::to_string(i));
  paddle::OpMetaInfoBuilder("paddle_kernels_subgraph_" + std::to_string(kOutputs), 0)
      .Inputs({paddle::Vec("X")})
      .Outputs(std::move(outputs))
      .Attrs({"number: int64_t"})
      .SetKernelFn(PD_KERNEL(Kernel))
      // The kernel gives each output its real shape.
      .SetInferShapeFn([](const std::vector<Dims>&, const std::vector<std::vector<Dims>>&,
                          const Attributes&) { return std::vector<Dims>(kOutputs, Dims{0}); })
      .SetInferDtypeFn(OutputTypes);
  if constexpr (kOutputs > 1) Declare<kOutputs - 1>();
}

}  // namespace

// Not done on loading, or Paddle would list ours among the operators of a user's own extension.
extern "C" [[gnu::visibility("default")]] void paddle_kernels_declare_operators() {
  [[maybe_unused]] static const bool declared = (Declare<kMostOutputs>(), true);
}

}  // namespace paddle_kernels::engine
