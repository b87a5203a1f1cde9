// A node is one fused operator. Its constructor reads its fields and packs its weights, once. It
// then adds its steps to a plan, once for each set of input shapes.
#pragma once

#include "copying.h"
#include "fields.h"

namespace paddle_kernels::engine {

class Node {
 public:
  virtual ~Node() = default;
  virtual Tensors PlanOutputs(Plan&, const Tensors& inputs) const = 0;
};

class SingleOutputNode : public Node {
 public:
  virtual Tensor PlanOutput(Plan&, const Tensors& inputs) const = 0;
  Tensors PlanOutputs(Plan& plan, const Tensors& inputs) const final {
    return {PlanOutput(plan, inputs)};
  }
};

using NodeMaker = std::unique_ptr<Node> (*)(const Field&);

inline std::map<std::string_view, NodeMaker>& NodeKinds() {
  static auto& kinds = *new std::map<std::string_view, NodeMaker>;
  return kinds;
}

// Makes the node that the fields describe.
std::unique_ptr<Node> MakeNode(const Field&);

// Lets a description name the class as a node's kind.
#define REGISTER_NODE(Kind)                                                           \
  inline const NodeMaker kMake##Kind = NodeKinds()[#Kind] = [](const Field& fields) { \
    return std::unique_ptr<Node>(std::make_unique<Kind>(fields));                     \
  }

constexpr Epilogue kNoEpilogue{Activation::kNone, 0, 0, 1, 0};

inline Epilogue ReadEpilogue(const Field& node) {
  const Field& fields = node["epilogue"];
  const auto real = [&](const char* key) { return static_cast<float>(fields[key].real()); };
  const auto activation = fields["activation"].choice<Activation>({
      {"none", Activation::kNone},
      {"relu", Activation::kRelu},
      {"clip", Activation::kClip},
      {"six_hardswish", Activation::kHardSwish},
      {"leaky_relu", Activation::kLeakyRelu},
      {"sigmoid", Activation::kSigmoid},
      {"silu", Activation::kSilu},
      {"gelu", Activation::kGelu},
      {"gelu_tanh", Activation::kGeluTanh},
      {"tanh", Activation::kTanh},
      {"exp", Activation::kExp},
      {"log", Activation::kLog},
      {"sqrt", Activation::kSqrt},
      {"rsqrt", Activation::kRsqrt},
      {"pow", Activation::kPow},
      {"abs", Activation::kAbs},
      {"floor", Activation::kFloor},
      {"sin", Activation::kSin},
      {"cos", Activation::kCos},
  });
  return {activation, real("a"), real("b"), real("scale"), real("shift")};
}

inline std::optional<Tensor> Optional(const Tensors& inputs, size_t index) {
  return index < inputs.size() ? std::optional(inputs[index]) : std::nullopt;
}

}  // namespace paddle_kernels::engine
