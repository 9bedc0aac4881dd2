#include <cstdio>

#include "bugs.h"

int main(int count, char** words) {
  if (count < 2 || !bugs().count(words[1])) {
    for (const auto& [name, bug] : bugs()) puts(name.c_str());
    return 0;
  }
  bugs()[words[1]](count > 2);
  cudaDeviceSynchronize();
  puts("ended");
}
