// functors TRACE RESULTS   replays element-wise operators through Paddle's own headers
#include "functors.h"

int main(int, char** argv) { replay::Replay(argv[1], argv[2], phi::PrepareFunctorOfAnyType); }
