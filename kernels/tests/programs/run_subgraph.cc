// Runs one subgraph without Paddle: under a sanitizer, or on another machine's emulator.
//
// tests/engine/subgraph_files.py writes the file, which holds the subgraph and its inputs. Each
// output's file holds its rank and its sizes as int64, and then its elements. If float16
// overflowed, there is also an empty file, OUT_PREFIX-redone.
#include <atomic>
#include <cstring>
#include <fstream>
#include <iostream>
#include <thread>

#include "../replay/marker.h"
#include "engine/subgraph.h"

namespace {

using namespace paddle_kernels::engine;

struct Owned {
  Shape shape;
  // Exactly as long as the tensor, so that AddressSanitizer sees an overrun.
  std::vector<char> bytes;
};

std::atomic<bool> is_redone{false};

std::string ReadFile(const char* path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  Require(file.good(), "cannot read ", path);
  std::string bytes(file.tellg(), 0);
  file.seekg(0).read(bytes.data(), bytes.size());
  return bytes;
}

void WriteOutput(const std::string& path, const Owned& output) {
  const int64_t rank = output.shape.rank();
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(&rank), sizeof rank)
      .write(reinterpret_cast<const char*>(output.shape.begin()), rank * sizeof rank)
      .write(output.bytes.data(), output.bytes.size());
}

std::vector<Owned> Run(const Subgraph& subgraph, const std::vector<Argument>& inputs, int repeats) {
  std::vector<Owned> outputs;
  for (; repeats > 0; --repeats) {
    outputs.clear();
    const auto allocate = [&](const Shape& shape, Type type) {
      outputs.push_back({shape, {}});
      outputs.back().bytes.resize(shape.count() * SizeOf(type));
      return outputs.back().bytes.data();
    };
    if (subgraph.Run(inputs, allocate)) is_redone = true;
  }
  return outputs;
}

}  // namespace

int main(int count, char** words) try {
  Require(count == 5, "usage: run_subgraph FILE THREADS REPEATS OUT_PREFIX");
  const int threads = std::stoi(words[2]), repeats = std::stoi(words[3]);
  // The file starts with the place of the description, which follows the arrays.
  const std::string file = ReadFile(words[1]);
  const auto start = *reinterpret_cast<const int64_t*>(file.data());
  const Field description =
      Field::Parse(std::string_view(file).substr(start), reinterpret_cast<uintptr_t>(file.data()));
  const Subgraph subgraph(description["subgraph"], threads);
  std::vector<std::vector<char>> copies;
  std::vector<Argument> inputs;
  for (const Field& field : description["inputs"].items()) {
    const Array array = field.array();
    const char* data = static_cast<const char*>(array.data);
    copies.emplace_back(data, data + array.shape.count() * SizeOf(array.type));
    inputs.push_back({copies.back().data(), array.shape, array.type});
  }

  std::vector<Owned> outputs;
  for (int i = 0; i < repeats; ++i) CountOnce("run", [&] { outputs = Run(subgraph, inputs, 1); });
  for (size_t i = 0; i < outputs.size(); ++i) WriteOutput(words[4] + std::to_string(i), outputs[i]);
  if (is_redone) std::ofstream(words[4] + std::string("-redone"));
  if (threads == 1) return 0;

  std::vector<Owned> others[2];
  std::thread second([&] { others[1] = Run(subgraph, inputs, repeats); });
  others[0] = Run(subgraph, inputs, repeats);
  second.join();
  for (const std::vector<Owned>& other : others) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      Require(other[i].bytes == outputs[i].bytes, "two callers at once got other bits than one");
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
