// Runs a model twice in the ncnn that was built from source, between markers.
//
// ncnn FOLDER PRECISION INPUT OUTPUT SIZE...
// The folder holds what pnnx made of the model. Both tensors are files of bare float32.
#include <net.h>

#include <fstream>
#include <string>

#include "marker.h"

int main(int count, char** words) {
  const std::string folder = words[1], precision = words[2];
  ncnn::Net net;
  net.opt.num_threads = 1;
  net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic =
      precision == "float16";
  if (net.load_param((folder + "/model.ncnn.param").c_str())) return 1;
  if (net.load_model((folder + "/model.ncnn.bin").c_str())) return 1;

  const auto size = [&](int from_end) { return std::stoi(words[count - 1 - from_end]); };
  ncnn::Mat x = count == 7 ? ncnn::Mat(size(0), size(1)) : ncnn::Mat(size(0), size(1), size(2)),
            out;
  std::ifstream input(words[3], std::ios::binary);
  for (int i = 0; i < x.c; ++i) input.read(x.channel(i), sizeof(float) * x.w * x.h);

  for (const char* run : {"first", "second"}) {
    ncnn::Extractor extractor = net.create_extractor();
    extractor.input("in0", x.clone());
    CountOnce(run, [&] { extractor.extract("out0", out); });
  }
  std::ofstream output(words[4], std::ios::binary);
  for (int i = 0; i < out.c; ++i) output.write(out.channel(i), sizeof(float) * out.w * out.h);
}
