// The types of a tensor's elements, and an address that knows the size of one.
#pragma once

#include <cstdint>

#include "../loops.h"
#include "shape.h"

namespace paddle_kernels::engine {

enum class Type { kFloat32, kInt32, kInt64, kBool, kFloat16 };

struct TypeInfo {
  // As numpy names it.
  const char* name;
  int64_t bytes;
  // Null for a type that only holds indices and masks, which plain scalar loops serve.
  const EngineLoops* (*vector_loops)();
};

// Only where UsableLoops() is not null.
inline const Loops& FloatLoops() { return *UsableLoops(); }

inline constexpr TypeInfo kTypes[] = {
    {"float32", 4, []() -> const EngineLoops* { return UsableLoops(); }},
    {"int32", 4, nullptr},
    {"int64", 8, nullptr},
    {"bool", 1, nullptr},
    // Only within a subgraph. paddle_kernels/engine/precision.py says which nodes take it.
    {"float16", 2, UsableFloat16Loops}};

inline const TypeInfo& Info(Type type) { return kTypes[static_cast<int>(type)]; }
inline int64_t SizeOf(Type type) { return Info(type).bytes; }
inline bool HasVectorLoops(Type type) { return Info(type).vector_loops; }
inline const EngineLoops& LoopsFor(Type type) { return *Info(type).vector_loops(); }

// Calls f with a zero of the C++ type, from which a generic lambda can take that type.
template <class F>
void WithType(Type type, const F& f) {
  switch (type) {
    case Type::kFloat32:
      return f(float{});
    case Type::kInt32:
      return f(int32_t{});
    case Type::kInt64:
      return f(int64_t{});
    case Type::kBool:
      return f(bool{});
    case Type::kFloat16:
      Fail("float16 has only vector loops");
  }
}

using Block = BlockOf<void>;
using Operand = OperandOf<void>;
using Patch = PatchOf<void>;

// A pointer whose type is known only at run time. Adding counts in elements, and keeps null null.
struct Address {
  char* data;
  int64_t element_bytes;

  static Address Of(const void* data, Type type) {
    return {static_cast<char*>(const_cast<void*>(data)), SizeOf(type)};
  }
  Address operator+(int64_t count) const {
    return {data ? data + count * element_bytes : nullptr, element_bytes};
  }
  template <typename T>
  operator T*() const {
    return reinterpret_cast<T*>(data);
  }
};

}  // namespace paddle_kernels::engine
