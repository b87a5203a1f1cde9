// The table of the engine's loops, for the type Real.
#pragma once

#include "arithmetic.h"
#include "depthwise.h"
#include "fourier.h"
#include "packing.h"
#include "patches.h"
#include "product.h"
#include "winograd.h"

namespace paddle_kernels {
namespace {

// The engine passes void* where a loop takes Real*, by itself or within a struct.
template <auto kLoop>
struct Untyped;

template <class Result, class... Typed, Result (*kLoop)(Typed...)>
struct Untyped<kLoop> {
  template <class... Given>
  static Result Call(Given... arguments) {
    return kLoop(__builtin_bit_cast(std::decay_t<Typed>, arguments)...);
  }
};

int64_t LanesOfReal() { return Width(Single()); }

constexpr EngineLoops MakeEngineLoops() {
  EngineLoops loops{};
  loops.lanes = LanesOfReal;
  loops.row_multiple = kRowMultiple;
  loops.panel_vectors = PanelVectors;
  loops.pack = Untyped<PackPanel>::Call;
  loops.multiply = Untyped<Multiply>::Call;
  loops.depthwise = Untyped<ConvolveDepthwise>::Call;
  loops.winograd_weights = Untyped<WinogradWeights>::Call;
  loops.winograd_input = Untyped<WinogradInput>::Call;
  loops.winograd_output = Untyped<WinogradOutput>::Call;
  loops.fourier_weights = Untyped<FourierWeights>::Call;
  loops.fourier_input = Untyped<FourierInput>::Call;
  loops.fourier_output = Untyped<FourierOutput>::Call;
  loops.combine = Untyped<Combine>::Call;
  loops.activate = Untyped<Activate>::Call;
  loops.copy = Untyped<CopyBlock>::Call;
  loops.largest = Untyped<LargestInPatch>::Call;
  loops.average = Untyped<AveragePatch<Real>>::Call;
  loops.sum = Untyped<AveragePatch<float>>::Call;
  loops.blend = Untyped<BlendPatch>::Call;
  loops.to_float32 = Untyped<ToFloat32>::Call;
  loops.from_float32 = Untyped<FromFloat32>::Call;
  return loops;
}

}  // namespace
}  // namespace paddle_kernels
