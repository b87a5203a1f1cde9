// The prepared subgraphs. A rewritten program names each by a number, which is never used twice.
#pragma once

#include "subgraph.h"

namespace paddle_kernels::engine {

// Prepares all subgraphs of a model, and returns the first of their consecutive numbers.
// An array's address in the description counts from `base`.
int64_t PrepareModel(std::string_view description, uintptr_t base, int threads);

// Throws Error if there is none.
std::shared_ptr<Subgraph> FindSubgraph(int64_t number);

// Runs a subgraph. Now and then it also gives back memory that no model has needed lately.
void RunSubgraph(int64_t number, const std::vector<Argument>&, const Subgraph::Allocator&);

}  // namespace paddle_kernels::engine
