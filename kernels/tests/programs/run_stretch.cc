// Runs one stretch without Paddle: under a sanitizer, or on another machine's emulator.
//
// A tensor's file holds its rank and its sizes as int64, and then its elements.
#include <cstring>
#include <fstream>
#include <iostream>
#include <thread>

#include "../replay/marker.h"
#include "engine/stretch.h"

namespace {

using namespace paddle_kernels::engine;

struct Array {
  Shape shape;
  // Exactly as long as the tensor, so that AddressSanitizer sees an overrun.
  std::unique_ptr<float[]> data{new float[shape.count()]};

  size_t bytes() const { return shape.count() * sizeof(float); }
};

std::string ReadFile(const char* path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  Require(file.good(), "cannot read ", path);
  std::string bytes(file.tellg(), 0);
  file.seekg(0).read(bytes.data(), bytes.size());
  return bytes;
}

Array ReadArray(const char* path) {
  const std::string bytes = ReadFile(path);
  const auto* words = reinterpret_cast<const int64_t*>(bytes.data());
  Array array{{words + 1, words + 1 + words[0]}};
  std::memcpy(array.data.get(), words + 1 + words[0], array.bytes());
  return array;
}

void WriteArray(const std::string& path, const Array& array) {
  const int64_t rank = array.shape.rank();
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(&rank), sizeof rank)
      .write(reinterpret_cast<const char*>(array.shape.begin()), rank * sizeof rank)
      .write(reinterpret_cast<const char*>(array.data.get()), array.bytes());
}

std::vector<Array> Run(const Stretch& stretch, const std::vector<Array>& inputs, int repeats) {
  std::vector<const float*> data;
  std::vector<Shape> shapes;
  for (const Array& input : inputs) data.push_back(input.data.get()), shapes.push_back(input.shape);
  std::vector<Array> outputs;
  for (; repeats > 0; --repeats) {
    outputs.clear();
    stretch.Run(data, shapes, [&](const Shape& shape) {
      outputs.push_back({shape});
      return outputs.back().data.get();
    });
  }
  return outputs;
}

}  // namespace

int main(int count, char** words) try {
  Require(count > 5, "usage: run_stretch STRETCH THREADS REPEATS OUT_PREFIX INPUT...");
  const int threads = std::stoi(words[2]), repeats = std::stoi(words[3]);
  const Stretch stretch(ReadFile(words[1]), threads);
  std::vector<Array> inputs;
  for (int i = 5; i < count; ++i) inputs.push_back(ReadArray(words[i]));

  std::vector<Array> outputs;
  for (int i = 0; i < repeats; ++i) CountOnce("run", [&] { outputs = Run(stretch, inputs, 1); });
  for (size_t i = 0; i < outputs.size(); ++i) WriteArray(words[4] + std::to_string(i), outputs[i]);
  if (threads == 1) return 0;

  std::vector<Array> others[2];
  std::thread second([&] { others[1] = Run(stretch, inputs, repeats); });
  others[0] = Run(stretch, inputs, repeats);
  second.join();
  for (const std::vector<Array>& other : others) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      Require(std::memcmp(other[i].data.get(), outputs[i].data.get(), outputs[i].bytes()) == 0,
              "two callers at once got other bits than one");
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
