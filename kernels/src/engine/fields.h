// The description of a model, as paddle_kernels/engine/serialization.py writes it: a tree of
// numbers, texts, lists and records. A node takes each of its fields by key.
#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "shape.h"
#include "types.h"

namespace paddle_kernels::engine {

// A view of the caller's memory, which lasts only while the model is being prepared.
struct Array {
  const void* data;
  Type type;
  Shape shape, strides;
  // Whether it lies in a mapped file, from which the system can read its pages again.
  bool is_mapped = false;

  static Array Dense(const float* data, const Shape& shape);
  // Takes a mapped array's pages out of the process, so that weights are never resident twice.
  void Release() const;
};

class Field {
 public:
  // A description within a description, which is read only when it is needed.
  struct Deferred {
    std::string bytes;
    uintptr_t base;
  };

  // An array's `address` counts from `base`.
  static Field Parse(std::string_view bytes, uintptr_t base);

  bool has(std::string_view key) const;
  const Field& operator[](std::string_view key) const;

  int64_t integer() const;
  bool flag() const { return integer() != 0; }
  double real() const;
  std::string_view text() const;
  const std::vector<Field>& items() const;
  std::vector<int64_t> integers() const;
  Shape shape() const;
  Type type() const;
  Array array() const;
  Deferred deferred(std::string_view key) const {
    return {std::string((*this)[key].text()), context_->base};
  }

  template <typename Enum>
  Enum choice(std::initializer_list<std::pair<std::string_view, Enum>> choices) const {
    for (const auto& [name, value] : choices) {
      if (name == text()) return value;
    }
    Fail("the description names an unknown choice, ", std::string(text()));
  }

  // Calls `make` once for all the nodes of a model that have the same "shared_as" field.
  template <class T, class Make>
  std::shared_ptr<const T> Shared(const Make& make) const {
    std::shared_ptr<const void>& made = context_->shared[(*this)["shared_as"].integer()];
    if (!made) made = std::make_shared<const T>(make());
    return std::static_pointer_cast<const T>(made);
  }

 private:
  enum Tag : int64_t { kInteger, kReal, kText, kList, kRecord };
  struct Context {
    uintptr_t base;
    std::map<int64_t, std::shared_ptr<const void>> shared;
  };

  static Field Read(std::string_view& rest, const std::shared_ptr<Context>&);
  const Field& Expect(Tag) const;
  const Field* Find(std::string_view key) const;

  Tag tag_;
  // A number's bits.
  int64_t word_;
  std::string_view key_, text_;
  std::vector<Field> items_;
  std::shared_ptr<Context> context_;
};

}  // namespace paddle_kernels::engine
