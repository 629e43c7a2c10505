// Runs each of the edits that make NVIDIA code faster, on the cases where a careless one would change a result.
#include <mma.h>

#include "report.h"

constexpr int THREADS = 32, WORDS = 1024;

// `in` holds distinct words, and `one` is 1, which no optimiser knows.
#define KERNEL(name) __global__ void name(int *out, const int *in, int one)
#define LANE int(threadIdx.x)

// An address that picks one of a few local variables.

KERNEL(index_from_one) {
  int a[4] = {in[0], in[1], in[2], in[3]};
  out[LANE] = a[(long)(LANE % 4 + one) - 1];
}

KERNEL(index_from_below) {
  int a[3] = {in[0], in[1], in[2]};
  a[(long)(LANE % 3 - one) + 1] = -1;
  for (int i = 0; i < 3; ++i) out[LANE * 3 + i] = a[i];
}

KERNEL(back_from_the_end) {
  int a[4] = {in[0], in[1], in[2], in[3]};
  int *end = a + LANE % 4 + one;
  end[-1] += 5;
  out[LANE] = a[0] ^ a[1] * 3 ^ a[2] * 5 ^ a[3] * 7;
}

struct Pair {
  int key, value;
};

KERNEL(lesser_struct) {
  Pair a{in[LANE] % 7, in[1]}, b{in[LANE + 1] % 5, in[2]}, c[2] = {{3, in[3]}, {4, in[4]}};
  Pair &least = a.key < b.key ? a : LANE & 2 ? b : c[LANE & one];
  least.value += least.key;
  out[LANE] = a.value + 3 * b.value + 5 * c[0].value + 7 * c[1].value;
}

KERNEL(swapped_buffers) {
  int a[2] = {in[0], in[1]}, b[2] = {in[2], in[3]};
  int *from = a, *to = b;
  for (int i = 0; i < LANE; ++i) {
    to[i & 1] += from[0] - from[1];
    int *was = from;
    from = to, to = was;
  }
  out[LANE] = from[0] + 3 * to[1];
}

KERNEL(bytes_of_a_word) {
  int word = in[LANE];
  ((char *)&word)[LANE % 4] = 9;
  out[LANE] = word + ((short *)&word)[LANE & one];
}

// Casts.

struct Tagged {
  double tag;
};
struct Span {
  int begin, end;
};
struct TaggedSpan : Tagged, Span {};

KERNEL(base_at_an_offset) {
  Span *spans = (Span *)(out + one);
  const TaggedSpan *tagged = (const TaggedSpan *)in + LANE;
  spans[LANE] = *tagged;
}

struct Point {
  int x, y, z;
};
struct alignas(16) PaddedPoint : Point {};

KERNEL(base_of_an_aligned_struct) {
  __shared__ int tile[3 * THREADS];
  const PaddedPoint *padded = (const PaddedPoint *)in + LANE;
  Point point = *padded;
  *(Point *)&tile[3 * LANE] = point;
  __syncthreads();
  out[LANE] = tile[2 * LANE + one];
}

struct Halves {
  int low, high;
};

KERNEL(cast_from_a_wider_type) {
  __shared__ int tile[2 * THREADS + 1];
  const double *wide = (const double *)in + LANE;
  Halves halves = reinterpret_cast<const Halves &>(*wide);
  *(Halves *)&tile[2 * LANE + one] = halves;
  __syncthreads();
  out[LANE] = tile[LANE + one];
}

struct __attribute__((packed)) Packed {
  char tag;
  int word, words[2];
  short2 pair;
};
__device__ Packed packed[2];

KERNEL(packed_members) {
  const Packed *from = (const Packed *)in + LANE;
  if (LANE == 0) packed[1] = *from, packed[0].word = from->word;
  __syncthreads();
  int copied;
  memcpy(&copied, (const char *)in + LANE, sizeof copied);
  out[LANE] = from->word + from->words[one] + from->pair.y + packed[0].word + packed[one].word + copied;
}

struct alignas(16) Quad {
  int at[4];
};

KERNEL(vectors_in_arrays) {
  __shared__ int tile[4 * THREADS];
  __shared__ char bytes[4 * THREADS];
  *(Quad *)&tile[4 * LANE] = ((const Quad *)in)[LANE];
  *(int *)&bytes[4 * LANE] = in[LANE];
  __syncthreads();
  reinterpret_cast<int4 &>(out[4 * LANE]) = *(int4 *)&tile[4 * (LANE ^ one)];
  out[4 * THREADS + LANE] = bytes[3 * LANE];
}

// Copies and fills.

template <class T, int N> struct Array {
  T at[N];
};

template <class T, int N> KERNEL(copy) {
  auto *to = (Array<T, N> *)((T *)out + one);
  if (LANE < 2) to[LANE] = ((const Array<T, N> *)((const T *)in + 3 * one))[LANE];
}

template <int BYTES> KERNEL(overlapping) {
  if (LANE) return;
  Quad *quads = (Quad *)__builtin_assume_aligned(out, 16);
  for (int i = 0; i < 128; ++i) out[i] = in[i];
#pragma unroll 1
  for (int i = 0; i < one; ++i) {
    // Compilers make a memmove of each.
    for (int j = BYTES / 4 - 1; j >= 0; --j) quads->at[j + 4] = quads->at[j];
    for (int j = 0; j < BYTES; ++j) ((char *)out)[256 + j] = ((char *)out)[259 + j];
  }
}

KERNEL(fills) {
  int local[23];
  memset(local, LANE + 0x70, sizeof local);
  memset((char *)local + 5, one, 31);
  memcpy((char *)local + 42, in, 27);
  out[LANE] = local[LANE % 23];
  if (LANE == 0) memset(out + 33, 0x80 + one, 2051);
}

struct alignas(16) Mixed {
  char tag;
  const int *pointer;
  bool flag;
  double weight;
};

KERNEL(write_back) {
  __shared__ Mixed all[THREADS];
  all[LANE] = Mixed{char(LANE), in + LANE, LANE > 3, 0.5};
  __syncthreads();
  Mixed mine = all[LANE ^ one];
  mine.pointer += mine.flag, mine.tag += 1;
  __syncthreads();
  all[LANE] = mine;
  __syncthreads();
  out[LANE] = *all[LANE ^ 2].pointer + all[LANE ^ 2].tag + int(4 * all[LANE].weight);
}

// Structs that are passed by value.

struct Table {
  short first;
  int at[20];
};
__constant__ Table constant_table = {1, {2, 3, 5, 7, 11, 13, 17, 19}};

__device__ int look_up(Table table, int index) { return table.at[index] + table.first; }
__device__ __noinline__ int change(Table table, int index) { return table.at[index] += 9, table.at[3]; }

__global__ void unchanged_parameter(int *out, Table table) {
  out[LANE] = look_up(table, LANE % 20) + look_up(constant_table, LANE % 8) + change(table, LANE % 5) + table.at[3];
}

__global__ void changed_parameter(int *out, Table table) {
  Table before = table;
  table.at[LANE % 20] = -1;
  out[LANE] = table.at[LANE * 3 % 20] + 3 * before.at[LANE % 20];
}

// Several edits of one function, each of which makes up names.
__global__ void changed_parameter_and_more(int *out, Table table) {
  table.at[LANE % 20] = -1;
  int pair[3] = {table.at[LANE * 3 % 20], table.first, 8};
  pair[LANE % 3] += 2;
  atomicAdd_block(out + LANE, pair[0] + 3 * pair[1]);
}

// Address spaces.

__device__ int counter;

KERNEL(atomics_in_each_space) {
  __shared__ int total[2];
  if (LANE < 2) total[LANE] = 0;
  __syncthreads();
  atomicAdd_block(total + LANE % 2, in[LANE]);
  atomicMax_block(LANE & one ? total : out + 40, LANE & one ? INT_MIN : in[LANE]);
  atomicMin_system((unsigned *)out + 41, in[LANE]);
  atomicMax_block((unsigned *)out + 42, in[LANE]);
  atomicCAS_block(&counter, 0, 6);
  asm volatile("red.relaxed.cta.add.s32 [%0], %1;" ::"l"(total + 1), "r"(LANE) : "memory");
  __syncthreads();
  int seen;
  asm volatile("ld.acquire.cta.b32 %0, [%1];" : "=r"(seen) : "l"(total + LANE % 2) : "memory");
  out[LANE] = seen + counter;
}

// Only built, since the interpreter has no tensor cores.
KERNEL(fragment_beside_an_atomic) {
  using namespace nvcuda::wmma;
  fragment<accumulator, 16, 16, 16, int> sums;
  fill_fragment(sums, one);
  store_matrix_sync(out, sums, 16, mem_row_major);
  atomicAdd_block(out + 256, 1);
}

// Only the first of these walks keeps its neighbours aligned.
KERNEL(neighbours_in_shared_memory) {
  __shared__ int tile[8 * THREADS];
  for (int i = 0; i < 8; ++i) tile[8 * LANE + i] = in[8 * LANE + i];
  __syncthreads();
  int sum = 0;
#pragma unroll 1
  for (int i = 0; i < 5 * 6 * one; i += 6) sum += tile[4 * LANE + i] ^ tile[4 * LANE + i + 1] ^ tile[4 * LANE + i + 2];
  const int *masked = tile + ((LANE * 4 * one & 62) | (LANE & 2)), *halved = tile + (LANE * 4 * one >> 2);
  for (int i = 0; i < 4; ++i) sum += masked[i] + 3 * halved[i];
  out[LANE] = sum;
}

// Only built: padding would take it past the limit.
KERNEL(all_of_shared_memory) {
  __shared__ int before, most[48 * 256 - 4], after[3];
  before = one, most[LANE] = in[LANE], after[LANE % 3] = one;
  __syncthreads();
  out[LANE] = before + most[one] + after[one];
}

// The read-only cache.

__global__ void written_through_an_integer(int *__restrict__ out, const int *__restrict__ in, int one) {
  int *rounded = (int *)((size_t)(out + LANE) & ~size_t(3));
  *rounded = (size_t)in % 16 ? 0 : in[LANE];
  out[THREADS + LANE] = out[LANE * one];
}

// Loops.

KERNEL(uneven_shuffles) {
  int sum = in[LANE];
  unsigned mask = 0xFFu << (LANE & 24);
  for (int i = 0; i < LANE / 8 * 3 + one; ++i) sum += __shfl_xor_sync(mask, sum, i % 8) + i;
  out[LANE] = sum;
}

KERNEL(uneven_votes) {
  unsigned mask = ~0u, sum = 0;
  for (int i = 0; i < LANE % 11 + one; ++i) sum += mask = __ballot_sync(mask, i + 1 < LANE % 11 + one);
  out[LANE] = sum;
}

__device__ __noinline__ int from_neighbour(unsigned mask, int value) { return __shfl_xor_sync(mask, value, 1); }

KERNEL(counted_calls) {
  int sum = in[LANE];
#pragma unroll 4
  for (int i = 0; i < LANE / 2 + one; ++i) sum += from_neighbour(3u << (LANE & 30), sum % 99) + i;
  out[LANE] = sum;
}

KERNEL(array_in_a_nest) {
  int a[6][6];
  for (int i = 0; i < 6; ++i)
    for (int j = 0; j < 6; ++j) a[i][j] = in[LANE + 6 * i + j] % 100;
  for (int i = 1; i < 6; ++i)
    for (int j = 0; j < i; ++j) a[i][j] += a[i - 1][j] * a[j][i] % 7;
  out[LANE] = a[5][0] + a[4][3] + a[5][4];
}

template <class... Parameters, class... Arguments>
void run(const char *label, void (*kernel)(int *, Parameters...), Arguments... arguments) {
  report::Buffer<int> out(WORDS);
  kernel<<<1, THREADS>>>(out, arguments...);
  if (report::finish(label)) out.print(label);
}

void run_with_short_addresses();

int main() {
  int words[WORDS];
  for (int i = 0; i < WORDS; ++i) words[i] = int((i + 1) * 2654435761u) >> 6;
  report::Buffer<int> buffer(words, WORDS);
  const int *in = buffer;
  Table table{7};
  memcpy(table.at, words, sizeof table.at);

#define RUN(...) run(#__VA_ARGS__, __VA_ARGS__, in, 1)
  RUN(index_from_one);
  RUN(index_from_below);
  RUN(back_from_the_end);
  RUN(lesser_struct);
  RUN(swapped_buffers);
  RUN(bytes_of_a_word);
  RUN(packed_members);
  RUN(vectors_in_arrays);
  RUN(copy<char, 131>);
  RUN(copy<short, 77>);
  RUN(copy<int, 301>);
  RUN(copy<Quad, 19>);
  RUN(overlapping<44>);
  RUN(overlapping<204>);
  RUN(fills);
  RUN(write_back);
  run("unchanged_parameter", unchanged_parameter, table);
  run("changed_parameter", changed_parameter, table);
  run("changed_parameter_and_more", changed_parameter_and_more, table);
  RUN(atomics_in_each_space);
  RUN(neighbours_in_shared_memory);
  RUN(written_through_an_integer);
  RUN(uneven_shuffles);
  RUN(uneven_votes);
  RUN(counted_calls);
  RUN(array_in_a_nest);
  RUN(base_at_an_offset);
  RUN(base_of_an_aligned_struct);
  RUN(cast_from_a_wider_type);
  run_with_short_addresses();
}
