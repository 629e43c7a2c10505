// Device code that spans libraries: one shared variable, function pointers and virtual calls.
#include "example.h"
#include "left.h"
#include "right.h"

struct Results {
  int operation[2], area[2];
};

// The thread chooses the callee, so the calls stay indirect.
__global__ void use_both(Results *out) {
  bool left = threadIdx.x == 0;
  Square square(5);
  Triangle triangle(4, 6);
  out->operation[threadIdx.x] = (left ? left_operation : right_operation)(21);
  out->area[threadIdx.x] = area_of(left ? static_cast<Shape &>(square) : triangle);
  visit();
}

int main() {
  example::require_gpu();
  visit_from_left(10);
  visit_from_right(20);
  example::OnDevice<Results> results;
  use_both<<<1, 2>>>(results.get());

  Results out = results.read();
  EXPECT(out.operation[0] == 42 && out.operation[1] == -21);
  EXPECT(out.area[0] == 25 && out.area[1] == 12);

  int count = 0;
  MUST(cudaMemcpyFromSymbol(&count, visits, sizeof count));
  EXPECT(count == 10 + 20 + 2);
  return example::verdict("diamond");
}
