#include "subgraph.h"

#include <sys/stat.h>

#include "lock.h"
#include "node.h"

namespace paddle_kernels::engine {
namespace {

// A mapping survives deleting or replacing its file, but not writing into it.
void RequireUnchanged(const Field& file) {
  struct stat now;
  if (stat(std::string(file["path"].text()).c_str(), &now) != 0) return;
  const int64_t changed = now.st_mtim.tv_sec * 1'000'000'000 + now.st_mtim.tv_nsec;
  Require(static_cast<int64_t>(now.st_ino) != file["inode"].integer() ||
              changed == file["changed"].integer(),
          "the file of parameters has been overwritten");
}

}  // namespace

Subgraph::Subgraph(const Field& description, int threads)
    : threads_(std::clamp(threads, 1, kMostThreads)) {
  if (description.has("in_float32")) {
    if (const char* reason = WhyNoFloat16()) Fail("float16 cannot run: ", reason);
    float32_description_ = description.deferred("in_float32");
  }
  for (const Field& input : description["inputs"].items()) {
    inputs_.push_back(
        {input["rank"].integer(), input["type"].type(), input["is_read_by_plan"].flag()});
  }
  for (const Field& output : description["outputs"].items()) {
    outputs_.push_back(output["tensor"].integer());
    output_types_.push_back(output["type"].type());
  }
  for (const Field& node : description["nodes"].items()) {
    entries_.push_back(
        {std::string(node["name"].text()), node["inputs"].integers(), MakeNode(node)});
  }
}

Subgraph::~Subgraph() = default;

std::shared_ptr<const Plan> Subgraph::MakePlan(const std::vector<Argument>& arguments,
                                               int threads) const {
  auto plan = std::make_shared<Plan>(threads);
  Tensors tensors;
  for (const auto& [data, shape, type] : arguments) {
    const bool is_read = inputs_[tensors.size()].is_read_by_plan;
    const Tensor input = plan->Input(shape, type);
    tensors.push_back(is_read ? plan->CopyOfConstant(data, shape, type) : input);
  }
  const Tensors outputs = AddNodes(*plan, std::move(tensors), true);
  plan->StartNode(entries_.size());
  for (const Tensor& output : outputs) AddOutput(*plan, output);
  plan->PlaceBuffers();
  return plan;
}

Tensors Subgraph::AddNodes(Plan& plan, Tensors tensors, bool is_outermost) const {
  Tensors inputs;
  tensors.reserve(tensors.size() + entries_.size());
  int node = 0;
  for (const Entry& entry : entries_) {
    bool is_constant = is_outermost;
    inputs.clear();
    for (const int64_t input : entry.inputs) {
      inputs.push_back(tensors.at(input));
      is_constant = is_constant && plan.IsConstant(inputs.back());
    }
    if (is_outermost) plan.StartNode(node++);
    try {
      for (const Tensor& x : entry.node->PlanOutputs(plan, inputs)) tensors.push_back(x);
      if (is_constant) plan.FoldNode();
    } catch (const Error& error) {
      Fail("in ", entry.name, ", ", error.what());
    }
  }
  Tensors outputs;
  for (const int64_t output : outputs_) outputs.push_back(tensors.at(output));
  return outputs;
}

// Checks the inputs against their declarations, and gives all that a plan for them depends on.
std::string Subgraph::PlanKey(const std::vector<Argument>& arguments) const {
  Require(arguments.size() == inputs_.size(), "the subgraph takes ", inputs_.size(), " inputs");
  std::string key;
  const Input* input = inputs_.data();
  for (const auto& [data, shape, type] : arguments) {
    Require(type == input->type, "the model expects ", Info(input->type).name, ", but got ",
            Info(type).name);
    Require(shape.rank() == input->rank, "the model expects a tensor of ", input->rank,
            " axes, but got one of the shape ", shape);
    key.append(reinterpret_cast<const char*>(shape.begin()), shape.rank() * sizeof(int64_t));
    if (input++->is_read_by_plan) {
      key.append(static_cast<const char*>(data), shape.count() * SizeOf(type));
    }
  }
  return key;
}

std::shared_ptr<const Plan> Subgraph::PlanFor(const std::vector<Argument>& arguments) const {
  std::string key = PlanKey(arguments);
  // Declared before the lock, so that the old plan is freed after the lock has been released.
  std::shared_ptr<const Plan> plan;
  std::unique_lock lock(engine_mutex);
  if (!last_plan_ || key != last_key_) {
    lock.unlock();
    plan = MakePlan(arguments, threads_);
    lock.lock();
    last_plan_.swap(plan), last_key_.swap(key);
  }
  recent_arena_bytes_[runs_++ % recent_arena_bytes_.size()] = last_plan_->arena_bytes();
  return last_plan_;
}

// The second largest of the recent needs, so that a single large input does not count.
int64_t Subgraph::UsualArenaBytes() const {
  auto needs = recent_arena_bytes_;
  std::sort(needs.rbegin(), needs.rend());
  return std::max(needs[1], in_float32_ ? in_float32_->UsualArenaBytes() : 0);
}

const Subgraph& Subgraph::InFloat32() const {
  std::unique_lock lock(engine_mutex);
  if (in_float32_) return *in_float32_;
  // Other models go on while the weights are packed. If two callers do that at once, one copy
  // stays.
  lock.unlock();
  const Field description = Field::Parse(float32_description_->bytes, float32_description_->base);
  if (description.has("file")) RequireUnchanged(description["file"]);
  auto made = std::make_unique<const Subgraph>(description["subgraph"], threads_);
  lock.lock();
  if (!in_float32_) in_float32_ = std::move(made);
  return *in_float32_;
}

bool Subgraph::Run(const std::vector<Argument>& arguments, const Allocator& allocate) const {
  const auto plan = PlanFor(arguments);
  std::vector<const void*> inputs;
  for (const Argument& argument : arguments) inputs.push_back(argument.data);
  std::vector<void*> outputs;
  for (const Tensor& output : plan->outputs())
    outputs.push_back(allocate(output.shape, output.type));
  if (plan->Execute(inputs.data(), outputs.data(), seconds_)) return false;
  InFloat32().PlanFor(arguments)->Execute(inputs.data(), outputs.data());
  return true;
}

}  // namespace paddle_kernels::engine
