#include "stretch.h"

#include "lock.h"
#include "nodes/convolution.h"
#include "nodes/depthwise.h"
#include "nodes/matmul.h"
#include "nodes/mean.h"
#include "nodes/normalization.h"
#include "nodes/pooling.h"
#include "nodes/rearranging.h"
#include "nodes/reshape.h"
#include "nodes/resizing.h"
#include "nodes/transposed.h"

namespace paddle_kernels::engine {
namespace {

std::unique_ptr<Node> ReadNode(Reader& reader) {
  const std::string kind = reader.Name();
#define READ(Kind) \
  if (kind == #Kind) return std::make_unique<Kind>(reader)
  READ(Concat);
  READ(Constant);
  READ(DenseConvolution);
  READ(DepthwiseConvolution);
  READ(Elementwise);
  READ(LayerNorm);
  READ(Linear);
  READ(Matmul);
  READ(Mean);
  READ(Pool);
  READ(Reshape);
  READ(Resize);
  READ(Slice);
  READ(Softmax);
  READ(SplitPart);
  READ(Transpose);
  READ(TransposedConvolution);
#undef READ
  Fail("there is no node of the kind ", kind);
}

}  // namespace

Stretch::Stretch(std::string_view serialized, int threads)
    : threads_(std::clamp(threads, 1, kMostThreads)) {
  if (const char* reason = WhyNoLoops()) Fail(reason);
  Reader reader(serialized);
  ranks_ = reader.List();
  outputs_ = reader.List();
  for (int64_t left = reader.Int(); left > 0; --left) {
    entries_.push_back({reader.Name(), reader.List(), ReadNode(reader)});
  }
}

Stretch::~Stretch() = default;

std::shared_ptr<const Plan> Stretch::MakePlan(const std::vector<Shape>& shapes) const {
  Require(shapes.size() == ranks_.size(), "the stretch takes ", ranks_.size(), " inputs");
  auto plan = std::make_shared<Plan>(threads_);
  Tensors values, inputs;
  values.reserve(shapes.size() + entries_.size());
  for (const Shape& shape : shapes) {
    Require(shape.rank() == ranks_[values.size()], "the model expects a tensor of ",
            ranks_[values.size()], " axes, but got one of the shape ", shape);
    values.push_back(plan->Input(shape));
  }
  int node = 0;
  for (const Entry& entry : entries_) {
    inputs.clear();
    for (const int64_t input : entry.inputs) inputs.push_back(values.at(input));
    plan->StartNode(node++);
    try {
      values.push_back(entry.node->Lay(*plan, inputs));
    } catch (const Error& error) {
      Fail("in ", entry.name, ", ", error.what());
    }
  }
  plan->StartNode(node);
  for (const int64_t output : outputs_) AddOutput(*plan, values.at(output));
  plan->PlaceBuffers();
  return plan;
}

std::shared_ptr<const Plan> Stretch::PlanFor(const std::vector<Shape>& shapes) const {
  {
    const std::lock_guard lock(engine_mutex);
    if (last_plan_ && last_plan_->input_shapes() == shapes) return last_plan_;
  }
  auto plan = MakePlan(shapes), replaced = plan;
  const std::lock_guard lock(engine_mutex);
  last_plan_.swap(replaced);
  return plan;
}

void Stretch::Run(const std::vector<const float*>& inputs, const std::vector<Shape>& shapes,
                  const Allocator& allocate) const {
  const auto plan = PlanFor(shapes);
  std::vector<float*> outputs;
  for (const Shape& shape : plan->output_shapes()) outputs.push_back(allocate(shape));
  plan->Execute(inputs.data(), outputs.data(), seconds_);
}

}  // namespace paddle_kernels::engine
