// A subgraph is a part of a model that the engine runs as one operator. Nothing here knows Paddle.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "fields.h"
#include "tensor.h"

namespace paddle_kernels::engine {

class Node;
class Plan;

// A dense, row-major tensor of the caller's.
struct Argument {
  const void* data;
  Shape shape;
  Type type;
};

// Several threads may run one subgraph at once. Whatever it cannot do, it throws Error for.
class Subgraph {
 public:
  Subgraph(const Field& description, int threads);
  ~Subgraph();

  using Allocator = std::function<void*(const Shape&, Type)>;
  // Calls `allocate` once for each output, in order. Returns whether float16 overflowed, so that
  // the run was redone in float32.
  bool Run(const std::vector<Argument>& inputs, const Allocator& allocate) const;

  // Of the inputs' data, this reads only what decides a shape.
  std::shared_ptr<const Plan> MakePlan(const std::vector<Argument>& inputs, int threads) const;
  // Adds its steps to a plan, and gives its outputs. The outermost subgraph's nodes are timed
  // apart.
  std::vector<Tensor> AddNodes(Plan&, std::vector<Tensor> inputs, bool is_outermost = false) const;

  const std::vector<Type>& output_types() const { return output_types_; }
  // The arena that its runs are likely to need again. Call it with engine_mutex held.
  int64_t UsualArenaBytes() const;
  // From now on, each node's time is added to its element. One more is for copying the outputs.
  void TimeInto(double* seconds) { seconds_ = seconds; }

 private:
  struct Input {
    int64_t rank;
    Type type;
    // Whether its elements decide a shape, so that a plan holds only for the same elements.
    bool is_read_by_plan;
  };
  struct Entry {
    std::string name;
    // The subgraph's inputs are numbered first, and then the outputs of each node.
    std::vector<int64_t> inputs;
    std::unique_ptr<Node> node;
  };

  std::string PlanKey(const std::vector<Argument>&) const;
  std::shared_ptr<const Plan> PlanFor(const std::vector<Argument>&) const;
  const Subgraph& InFloat32() const;

  int threads_;
  std::vector<Input> inputs_;
  std::vector<int64_t> outputs_;
  std::vector<Type> output_types_;
  std::vector<Entry> entries_;
  double* seconds_ = nullptr;
  // Of a subgraph in float16: the same in float32. Its weights are packed at the first overflow.
  std::optional<Field::Deferred> float32_description_;

  // engine_mutex guards the rest.
  mutable std::string last_key_;
  mutable std::shared_ptr<const Plan> last_plan_;
  mutable std::array<int64_t, 8> recent_arena_bytes_{};
  mutable size_t runs_ = 0;
  mutable std::unique_ptr<const Subgraph> in_float32_;
};

}  // namespace paddle_kernels::engine
