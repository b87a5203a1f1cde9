// Runs a subgraph whose nodes all work pixel by pixel, such as two 1x1 convolutions, on one block
// of pixels at a time. The tensors between its nodes then never leave the cache.
#pragma once

#include "../node.h"
#include "../subgraph.h"

namespace paddle_kernels::engine {

// The inputs are images. The body takes and gives them as [images, height, width, channels].
class Pointwise : public SingleOutputNode {
 public:
  explicit Pointwise(const Field& node)
      : body_(node["body"], 1), widest_(node["most_channels"].integer()) {}

  Tensor PlanOutput(Plan& plan, const Tensors& images) const override {
    Tensors inputs;
    Shape size{1, 1, 1};
    for (const Tensor& image : images) {
      const Tensor& x = inputs.emplace_back(Transposed(image, ChannelsLast()));
      size = BroadcastShape(size, {x.shape[0], x.shape[1], x.shape[2]});
    }
    const int64_t pixels = size.count(1), multiple = LoopsFor(inputs[0].type).row_multiple;
    const int64_t most = std::clamp(kBlockElements / widest_, kFewestPixels, kMostPixels);
    const int64_t blocks = DivideUp(pixels, most);
    // An input may also have one pixel for each image, as a gate on the channels does.
    const bool splits = std::all_of(inputs.begin(), inputs.end(), [&](const Tensor& x) {
      return x.shape[0] == size[0] && (x.shape.count(1, 3) == pixels || x.shape.count(1, 3) == 1);
    });
    // The choice does not depend on the threads, so that the bits do not either.
    const bool pays = size.count() * widest_ > kCachedElements && size[0] * blocks >= kFewestBlocks;
    const Tensor out =
        splits && pays && pixels >= kFewestPixels
            ? InBlocks(plan, inputs, size, RoundUp(DivideUp(pixels, blocks), multiple))
            : body_.AddNodes(plan, inputs)[0];
    return Transposed(out, {0, 3, 1, 2});
  }

 private:
  static constexpr int64_t kBlockElements = 1 << 15, kCachedElements = 1 << 18;
  static constexpr int64_t kFewestPixels = 96, kMostPixels = 576, kFewestBlocks = 12;

  Tensor InBlocks(Plan& plan, Tensors inputs, const Shape& size, int64_t block) const {
    const int64_t pixels = size.count(1), blocks = DivideUp(pixels, block);
    for (Tensor& x : inputs) x = Arrange(plan, x, RowMajor(4));
    const auto plan_for = [&](int64_t count) {
      std::vector<Argument> arguments;
      for (const Tensor& x : inputs) {
        arguments.push_back(
            {nullptr, {1, std::min(count, x.shape.count(1, 3)), 1, x.shape[3]}, x.type});
      }
      return body_.MakePlan(arguments, 1);
    };
    const auto usual = plan_for(std::min(block, pixels));
    const auto last = pixels % block ? plan_for(pixels % block) : usual;
    const int64_t channels = usual->outputs()[0].shape[3];
    const Tensor out =
        plan.Allocate({size[0], size[1], size[2], channels}, RowMajor(4), usual->outputs()[0].type);
    plan.NeedScratch(std::max(usual->arena_bytes(), last->arena_bytes()));
    plan.Add(out, {inputs.begin(), inputs.end()}, [=](const Run& run) {
      run.Share(size[0] * blocks, kLeastSharedWork, [&](int64_t index, char* scratch) {
        const auto start = [&](const Tensor& x) {
          const int64_t pixel = x.shape.count(1, 3) > 1 ? index % blocks * block : 0;
          return run[x] + (index / blocks * x.strides[0] + pixel * x.shape[3]);
        };
        const void* from[kMostInputs];
        std::transform(inputs.begin(), inputs.end(), from, start);
        void* const to = start(out);
        (index % blocks + 1 < blocks ? usual : last)
            ->ExecuteIn(scratch, Team::Alone(), run.overflowed, from, &to);
        // The body has watched its own steps. One in float32 may have overflowed harmlessly.
        if (run.is_watched) TakeOverflow();
      });
    });
    return out;
  }

  // paddle_kernels/engine/pointwise.py has it too.
  static constexpr int kMostInputs = 16;

  Subgraph body_;
  int64_t widest_;
};
REGISTER_NODE(Pointwise);

}  // namespace paddle_kernels::engine
