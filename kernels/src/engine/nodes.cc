// Each of these headers registers its kinds of node.
#include "nodes/convolution.h"
#include "nodes/depthwise.h"
#include "nodes/indexing.h"
#include "nodes/matmul.h"
#include "nodes/normalization.h"
#include "nodes/pointwise.h"
#include "nodes/pooling.h"
#include "nodes/rearranging.h"
#include "nodes/reduction.h"
#include "nodes/reshape.h"
#include "nodes/resizing.h"
#include "nodes/scan.h"
#include "nodes/transposed.h"

namespace paddle_kernels::engine {

std::unique_ptr<Node> MakeNode(const Field& fields) {
  const auto kind = NodeKinds().find(fields["kind"].text());
  Require(kind != NodeKinds().end(), "there is no node ", std::string(fields["kind"].text()));
  return kind->second(fields);
}

}  // namespace paddle_kernels::engine
