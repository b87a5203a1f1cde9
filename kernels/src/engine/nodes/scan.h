// Runs a subgraph once for each step of a sequence, as a recurrent layer does.
#pragma once

#include "../node.h"
#include "../subgraph.h"

namespace paddle_kernels::engine {

// The inputs are the sequence, with time as its first axis, and the initial states. The body takes
// one step of the sequence and the states, and gives the new states. The outputs are the first
// state after each step, and then the final states.
class Scan : public Node {
 public:
  explicit Scan(const Field& node) : body_(node["body"], 1), backwards_(node["backwards"].flag()) {}

  Tensors PlanOutputs(Plan& plan, const Tensors& inputs) const override {
    const Tensor sequence = Arrange(plan, inputs[0], RowMajor(inputs[0].rank()));
    const int64_t steps = sequence.shape[0];
    Require(sequence.count() > 0, "a sequence is empty");
    std::vector<Argument> arguments{
        {nullptr, {sequence.shape.begin() + 1, sequence.shape.end()}, sequence.type}};
    // The first state has a row for each step. The others alternate between two rows.
    Tensors initial, histories;
    for (auto state = inputs.begin() + 1; state != inputs.end(); ++state) {
      arguments.push_back({nullptr, state->shape, state->type});
      initial.push_back(Arrange(plan, *state, RowMajor(state->rank())));
      Shape shape{histories.empty() ? steps : 2};
      for (const int64_t size : state->shape) shape.push_back(size);
      histories.push_back(plan.Allocate(shape, RowMajor(shape.rank()), state->type));
    }
    const auto body = body_.MakePlan(arguments, plan.threads);
    for (size_t i = 0; i < initial.size(); ++i) {
      Require(body->outputs().at(i).shape == initial[i].shape, "the state ", initial[i].shape,
              " does not fit the sequence ", sequence.shape);
    }

    const Tensor arena = plan.Allocate({body->arena_bytes()}, {0}, Type::kBool);
    std::vector<std::optional<Tensor>> touched{sequence, arena};
    touched.insert(touched.end(), initial.begin(), initial.end());
    touched.insert(touched.end(), histories.begin(), histories.end());
    plan.Add(histories[0], touched, [=](const Run& run) {
      std::vector<const void*> from{nullptr};
      for (const Tensor& state : initial) from.push_back(run[state]);
      std::vector<void*> to(initial.size());
      for (int64_t done = 0; done < steps && !run.overflowed; ++done) {
        const int64_t time = backwards_ ? steps - 1 - done : done;
        from[0] = run[Row(sequence, time)];
        for (size_t i = 0; i < to.size(); ++i) to[i] = run[Row(histories[i], time)];
        body->ExecuteIn(run[arena], run.team, run.overflowed, from.data(), to.data());
        std::copy(to.begin(), to.end(), from.begin() + 1);
      }
    });
    Tensors outputs{histories[0]};
    for (const Tensor& history : histories) {
      outputs.push_back(Row(history, backwards_ ? 0 : steps - 1));
    }
    return outputs;
  }

 private:
  // The row of x that a step uses, which keeps its first axis with the size 1.
  static Tensor Row(const Tensor& x, int64_t time) { return Sliced(x, 0, time % x.shape[0], 1); }

  Subgraph body_;
  bool backwards_;
};
REGISTER_NODE(Scan);

}  // namespace paddle_kernels::engine
