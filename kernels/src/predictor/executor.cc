// Changes to the executor of static graphs, which predictors, jit.load and to_static all use.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

#include "paddle/phi/common/place.h"
#include "paddle/phi/core/kernel_factory.h"
#include "paddle/pir/include/core/operation.h"
#include "paddle/pir/include/core/region.h"
#include "redirect.h"

namespace paddle_kernels {
namespace {

// On a CPU, each executor starts a thread to free its tensors, which may hold a lock at a fork.
// For an XPU, Paddle makes a collector that frees them at once, and that knows nothing of devices.
template <int kForm>
struct CollectorWithoutThread {
  // It stands for a unique_ptr to the collector, and is only passed on.
  using Collector = std::unique_ptr<char>;
  static inline Collector (*original)(const phi::Place&, const void*);

  static Collector Call(const phi::Place& place, const void* instructions) {
    phi::Place pretended = place;
    if (place.GetType() == phi::AllocationType::CPU) pretended.Reset(phi::AllocationType::XPU);
    return original(pretended, instructions);
  }
};

// This gives a loop a function that frees its start values as it begins. That function frees any
// value that has one last reader, even if the reader comes after the loop.
struct KeepStartValues {
  static inline void (*original)(void*, const void*);
  static void Call(void*, const void*) {}
};

// This pass lets an operator overwrite a value that nothing reads later. It does not know that a
// branch, or a loop that makes no turn, gives back the storage of a value from before it.
struct NoOverwritingBesideControlFlow {
  static inline void (*original)(void*, pir::Operation*);

  // Paddle calls it for the whole program, and then for each loop and branch.
  static void Call(void* pass, pir::Operation* owner) {
    for (pir::Region& region : *owner) {
      for (pir::Block& block : region) {
        for (pir::Operation& operation : block) {
          if (operation.num_regions() > 0) return;
        }
      }
    }
    original(pass, owner);
  }
};

// Paddle takes the kernel for the type of a product's second matrix, and casts the first to it.
struct WiderProduct {
  // A pir::Value is one pointer.
  struct Value {
    void* implementation;
  };
  static inline Value (*operand)(const void* operation, uint32_t index);
  static inline phi::DataType (*type_of)(const Value&);
  static inline phi::KernelKey (*original)(void*, const void*, const std::string&, const void*,
                                           void*);

  static bool IsWider(phi::DataType type, phi::DataType other) {
    using Type = phi::DataType;
    constexpr Type kOrder[] = {Type::INT32, Type::INT64, Type::FLOAT32, Type::FLOAT64};
    const Type* end = std::end(kOrder);
    const Type* place = std::find(kOrder, end, type);
    return place != end && place > std::find(kOrder, end, other);
  }

  static phi::KernelKey Call(void* operation, const void* place, const std::string& kernel,
                             const void* values, void* parser) {
    phi::KernelKey key = original(operation, place, kernel, values, parser);
    if (kernel == "matmul") {
      const phi::DataType first = type_of(operand(operation, 0));
      if (IsWider(first, key.dtype())) key.set_dtype(first);
    }
    return key;
  }
};

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

const char* paddle_fixes_collector(void* library) {
  Redirector libpaddle(library);
  libpaddle.Redirect<CollectorWithoutThread<0>>(
      "_ZN6paddle9framework37CreateInterpreterCoreGarbageCollectorERKN3phi5PlaceERKSt6vector"
      "INS0_11InstructionESaIS6_EE");
  libpaddle.Redirect<CollectorWithoutThread<1>>(
      "_ZN6paddle9framework37CreateInterpreterCoreGarbageCollectorERKN3phi5PlaceERKSt6vector"
      "ISt10unique_ptrINS0_15InstructionBaseESt14default_deleteIS7_EESaISA_EE");
  return libpaddle.missing();
}

const char* paddle_fixes_loops(void* library) {
  Redirector libpaddle(library);
  libpaddle.Redirect<KeepStartValues>(
      "_ZN6paddle9framework16WhileInstruction12CheckGCEarlyERKSt8functionIFvPNS0_"
      "15InstructionBaseEEE");
  return libpaddle.missing();
}

const char* paddle_fixes_overwriting(void* library) {
  Redirector libpaddle(library);
  libpaddle.Redirect<NoOverwritingBesideControlFlow>("_ZN11InplacePass3RunEPN3pir9OperationE");
  return libpaddle.missing();
}

const char* paddle_fixes_mixed_products(void* library) {
  Redirector libpaddle(library);
  libpaddle.Find("_ZNK3pir9Operation14operand_sourceEj", WiderProduct::operand);
  libpaddle.Find("_ZN6paddle7dialect16GetValueDataTypeERKN3pir5ValueE", WiderProduct::type_of);
  libpaddle.Redirect<WiderProduct>(
      "_ZN6paddle7dialect12GetKernelKeyEPN3pir9OperationERKN3phi5PlaceERKNSt7__cxx1112basic_string"
      "IcSt11char_traitsIcESaIcEEERKSt13unordered_mapINS1_5ValueESH_St4hashISH_ESt8equal_toISH_E"
      "SaISt4pairIKSH_SH_EEEPNS0_16OpYamlInfoParserE");
  return libpaddle.missing();
}

// Paddle loads an operator that it does not know, and fails later without naming it.
int paddle_knows_operator(void* library, const char* name) {
  void* (*context)();
  void* (*find)(void*, const std::string&);
  Redirector libpaddle(library);
  libpaddle.Find("_ZN3pir9IrContext8InstanceEv", context);
  libpaddle.Find(
      "_ZN3pir9IrContext19GetRegisteredOpInfoERKNSt7__cxx1112basic_stringIcSt11char_"
      "traitsIcESaIcEEE",
      find);
  return libpaddle.missing() || find(context(), name);
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace paddle_kernels
