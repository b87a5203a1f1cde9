// A stretch of a model's operators, prepared to run as one. Nothing here knows of Paddle.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "shape.h"

namespace paddle_kernels::engine {

class Node;
class Plan;

// Inputs and outputs are dense and row-major. Several threads may run one stretch at once.
class Stretch {
 public:
  // Needs UsableLoops(). Throws Error, as Run does.
  Stretch(std::string_view serialized, int threads);
  ~Stretch();

  using Allocator = std::function<float*(const Shape&)>;
  // Calls `allocate` once for each output, in order.
  void Run(const std::vector<const float*>& inputs, const std::vector<Shape>& shapes,
           const Allocator& allocate) const;

  // From now on, each node's time is added to its element. One more is for copying the outputs.
  void TimeInto(double* seconds) { seconds_ = seconds; }

 private:
  struct Entry {
    std::string name;
    // The stretch's inputs are numbered first, and then each node's result.
    std::vector<int64_t> inputs;
    std::unique_ptr<Node> node;
  };

  std::shared_ptr<const Plan> PlanFor(const std::vector<Shape>&) const;
  std::shared_ptr<const Plan> MakePlan(const std::vector<Shape>&) const;

  int threads_;
  std::vector<int64_t> ranks_, outputs_;
  std::vector<Entry> entries_;
  mutable std::shared_ptr<const Plan> last_plan_;
  double* seconds_ = nullptr;
};

}  // namespace paddle_kernels::engine
