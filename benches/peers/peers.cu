// Times CUB and Thrust on the workloads of prims-benches, on an NVIDIA GPU.
// Prints one line a workload: id, peer, median milliseconds. docs/performance.md says how to build it.
// With -DWITH_REFERENCE_PROGRAMS and their folder on the include path, it also times sppark's digit
// sort, the libcu++ trie example and the HIP tutorial's histograms.
#include <cooperative_groups.h>
#include <cub/cub.cuh>
#include <thrust/execution_policy.h>
#include <thrust/find.h>

#include <algorithm>
#include <cassert>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <functional>
#include <iterator>
#include <string>
#include <vector>

#ifdef WITH_REFERENCE_PROGRAMS
template <class T> struct vec2d_t {
  uint32_t stride;
  T* ptr;
  __host__ __device__ T* operator[](size_t row) const { return ptr + row * stride; }
};
#include "msm_sort.cuh"

#define hipError_t cudaError_t
#define main trie_main
#include "trie.cu"
#undef main
#define main histogram_main
#include "histogram.hip"
#undef main
#else
inline void check(cudaError_t status) {
  if (status != cudaSuccess) fprintf(stderr, "%s\n", cudaGetErrorString(status)), abort();
}
#endif

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using std::string;
using std::to_string;

constexpr int ODD = 100000007;  // the length of the rows whose id ends in "odd"
constexpr size_t GIB = size_t(1) << 30, TEMP_BYTES = 10 * GIB;
static char *in_keys, *out_keys, *in_values, *out_values, *temp;
static string filter;

// The i-th random word of every workload: splitmix64 of i.
__host__ __device__ inline u64 mix(u64 i) {
  u64 z = (i + 1) * 0x9E3779B97F4A7C15ull;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ull;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBull;
  return z ^ (z >> 31);
}
__device__ inline float unit(u64 i) { return (mix(i) >> 40) * 0x1p-24f; }
__device__ inline float bell(u64 i) { return unit(4 * i) + unit(4 * i + 1) + unit(4 * i + 2) + unit(4 * i + 3) - 2; }
// Roughly Zipf below 2^20: each power of two is equally likely.
__device__ inline u32 zipf(u64 i) { u32 bit = 1u << mix(2 * i) % 20; return bit | u32(mix(2 * i + 1)) & bit - 1; }

template <class T, class F> __global__ void fill_kernel(T* out, size_t n, F f) {
  for (size_t i = blockIdx.x * 256ull + threadIdx.x; i < n; i += gridDim.x * 256ull) out[i] = f(i);
}
template <class T, class F> T* fill(char* to, size_t n, F f) {
  fill_kernel<<<2048, 256>>>((T*)to, n, f);
  return (T*)to;
}
template <class T> T* random(char* to, size_t n) {
  return fill<T>(to, n, [] __device__(size_t i) { return T(mix(i)); });
}

// Wall time of `calls` queued calls and one wait, over `calls`; the median of 7 such samples.
// With `restore`, each sample is one call on restored input.
void measure(string id, const char* peer, size_t n, std::function<void()> call, std::function<void()> restore = {}) {
  if (id.find(filter) == string::npos && id.find("limit/") != 0) return;
  int calls = restore ? 1 : n >= (1 << 26) ? 3 : 50;
  std::vector<double> ms;
  for (int sample = 0; sample < 8; sample++) {
    if (restore) restore();
    check(cudaDeviceSynchronize());
    auto start = std::chrono::steady_clock::now();
    for (int c = 0; c < calls; c++) call();
    check(cudaDeviceSynchronize());
    check(cudaGetLastError());
    if (sample) ms.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() / calls);
  }
  std::sort(ms.begin(), ms.end());
  printf("%s\t%s\t%.4f\n", id.c_str(), peer, ms[3]);
  fflush(stdout);
}
#define CUB(id, n, function, ...) \
  measure(id, "cub", n, [&] { size_t bytes = TEMP_BYTES; check(cub::function(temp, bytes, __VA_ARGS__)); })
string sized(string id, int lg) { return id + "/2^" + to_string(lg); }

void limits() {
  u32* x = random<u32>(in_keys, GIB / 4);
  measure("limit/copy/1GiB", "cudaMemcpy", GIB, [&] { check(cudaMemcpyAsync(out_keys, x, GIB, cudaMemcpyDeviceToDevice)); });
  CUB("limit/read/1GiB", GIB, DeviceReduce::Sum, x, (u32*)out_keys, int(GIB / 4));
}

void histograms() {
  u32* counts = (u32*)out_keys;
  for (int lg : {16, 20, 24, 28}) {
    int n = 1 << lg;
    u32* x = fill<u32>(in_keys, n, [] __device__(size_t i) { return i % 4 ? u32(mix(i) & 255) : 1u; });
    CUB(sized("histogram/u32/quarter-hot/256", lg), n, DeviceHistogram::HistogramEven, x, counts, 257, 0u, 256u, n);
#ifdef WITH_REFERENCE_PROGRAMS
    if (lg != 24) continue;
    string id = "histogram-modulo/u32/quarter-hot/256/2^24";
    measure(id, "hip-shared", n, [&] { check(cudaMemsetAsync(counts, 0, 1024)); histogram_shared<<<n / 4096, 256>>>(x, counts, n); });
    measure(id, "hip-partial", n, [&] {
      histogram_partial<<<n / 4096, 256>>>(x, (u32*)temp, n);
      histogram_reduce<<<256, 256>>>((u32*)temp, counts, n / 4096);
    });
#endif
  }
  auto awkward = [&](string name, auto* x, int bins, auto low, auto high) {
    CUB("histogram/" + name + "/" + to_string(bins) + "/odd", ODD, DeviceHistogram::HistogramEven, x, counts, bins + 1, low, high, ODD);
  };
  awkward("u32/constant", fill<u32>(in_keys, ODD, [] __device__(size_t) { return 7u; }), 256, 0u, 256u);
  awkward("u32/sorted", fill<u32>(in_keys, ODD, [] __device__(size_t i) { return u32(i); }), 1000, 0u, u32(ODD));
  awkward("u32/zipf", fill<u32>(in_keys, ODD, [] __device__(size_t i) { return zipf(i); }), 1 << 20, 0u, 1u << 20);
  awkward("u16/uniform", random<u16>(in_keys, ODD), 65536, 0, 65536);
  awkward("f64/bell", fill<double>(in_keys, ODD, [] __device__(size_t i) { return double(bell(i)); }), 100, -2., 2.);
  awkward("u8/offset1", random<u8>(in_keys, ODD + 1) + 1, 256, 0, 256);
  awkward("f32/product", fill<float>(in_keys, ODD, [] __device__(size_t i) { return unit(2 * i) * unit(2 * i + 1); }), 777, 0.f, 1.f);
  int n = 1 << 30;
  u8* bytes8 = random<u8>(in_keys, n);
  CUB("histogram/u8/uniform/256/2^30", n, DeviceHistogram::HistogramEven, bytes8, counts, 257, 0, 256, n);
  cuda::std::array<u32*, 3> planes{counts, counts + 256, counts + 512};
  cuda::std::array<int, 3> levels{257, 257, 257}, low{0, 0, 0}, high{256, 256, 256};
  measure("histogram/rgba8/uniform/3x256/2^28", "cub", n, [&] {
    size_t bytes = TEMP_BYTES;
    check((cub::DeviceHistogram::MultiHistogramEven<4, 3>(temp, bytes, bytes8, planes, levels, low, high, n / 4)));
  });
  fill<u8>(in_keys, n, [] __device__(size_t) { return u8(7); });
  CUB("histogram/u8/constant/256/2^30", n, DeviceHistogram::HistogramEven, bytes8, counts, 257, 0, 256, n);
  n = 1 << 28;
  float* x = fill<float>(in_keys, n, [] __device__(size_t i) { return bell(i); });
  for (int bins : {100, 2048, 16384, 65536, 1 << 20})
    CUB("histogram/f32/bell/" + to_string(bins) + "/2^28", n, DeviceHistogram::HistogramEven, x, counts, bins + 1, -2.f, 2.f, n);
  for (int bins : {100, 2048}) {
    float* edges = fill<float>(in_values, bins + 1, [bins] __device__(size_t i) { float t = 2.f * i / bins - 1; return 2 * t * fabsf(t); });
    CUB("histogram/f32/bell/edges" + to_string(bins) + "/2^28", n, DeviceHistogram::HistogramRange, x, counts, bins + 1, edges, n);
  }
}

template <class K> void sort_keys(string id, int lg, K* keys) {
  CUB(sized("sort/" + id, lg), 1 << lg, DeviceRadixSort::SortKeys, keys, (K*)out_keys, 1 << lg);
}
template <class K> void sort_pairs(string id, int lg, K* keys) {
  CUB(sized("sort-pairs/" + id, lg), 1 << lg, DeviceRadixSort::SortPairs, keys, (K*)out_keys, (u32*)in_values, (u32*)out_values, 1 << lg);
}
void sorts() {
  size_t n = 1 << 28;
  random<u32>(in_values, n);
  u32* k32 = random<u32>(in_keys, n);
  for (int lg : {12, 16, 18, 20, 22, 24, 26, 28}) sort_keys("u32/uniform", lg, k32), sort_pairs("u32/uniform", lg, k32);
  for (int row : {256, 4096, 1 << 14, 1 << 17}) {
    int len = 1 << 26, rows = len / row;
    int* offsets = fill<int>(out_values, rows + 1, [row] __device__(size_t i) { return int(i * row); });
    string id = "sort-rows/u32/uniform/" + to_string(row) + "/2^26";
    CUB(id, len, DeviceSegmentedSort::SortKeys, k32, (u32*)out_keys, len, rows, offsets, offsets + 1);
    measure(id, "cub-radix", len, [&] {
      size_t bytes = TEMP_BYTES;
      check(cub::DeviceSegmentedRadixSort::SortKeys(temp, bytes, k32, (u32*)out_keys, len, rows, offsets, offsets + 1));
    });
  }
  sort_keys("u32/and3", 28, fill<u32>(in_keys, n, [] __device__(size_t i) { return u32(mix(3 * i) & mix(3 * i + 1) & mix(3 * i + 2)); }));
  sort_keys("u32/below-65536", 28, fill<u32>(in_keys, n, [] __device__(size_t i) { return u32(mix(i) & 65535); }));
  auto both = [&](string id, u32* keys, int len) {
    CUB("sort/u32/" + id, len, DeviceRadixSort::SortKeys, keys, (u32*)out_keys, len);
    CUB("sort-pairs/u32/" + id, len, DeviceRadixSort::SortPairs, keys, (u32*)out_keys, (u32*)in_values, (u32*)out_values, len);
  };
  using Size = std::pair<string, int>;
  for (auto [size, len] : {Size{"2e6", 2000000}, {"7e6", 7000000}, {"4e8", 400000000}}) both("uniform/" + size, random<u32>(in_keys, len), len);
  auto awkward = [&](string name, u32* keys) {
    for (auto [size, len] : {Size{"odd", ODD}, {"2^20", 1 << 20}, {"3e6", 3000000}, {"2e7", 20000000}}) both(name + "/" + size, keys, len);
  };
  awkward("sorted", fill<u32>(in_keys, ODD, [] __device__(size_t i) { return u32(i * 41); }));
  awkward("reversed", fill<u32>(in_keys, ODD, [] __device__(size_t i) { return ~u32(i * 41); }));
  awkward("equal", fill<u32>(in_keys, ODD, [] __device__(size_t) { return 0x12345678u; }));
  awkward("16-values", fill<u32>(in_keys, ODD, [] __device__(size_t i) { return u32(mix(mix(i) % 16)); }));
  awkward("zipf", fill<u32>(in_keys, ODD, [] __device__(size_t i) { return u32(mix(zipf(i))); }));
  awkward("one-outlier", fill<u32>(in_keys, ODD, [] __device__(size_t i) { return i == 12345 ? ~0u : u32(mix(i) >> 44); }));
  awkward("sawtooth", fill<u32>(in_keys, ODD, [] __device__(size_t i) { return u32(i % 100003 * 40009); }));
  awkward("clusters", fill<u32>(in_keys, ODD, [] __device__(size_t i) { return u32(mix(mix(2 * i) % 1000) + (mix(2 * i + 1) & 4095)); }));
  awkward("log-uniform", fill<u32>(in_keys, ODD, [] __device__(size_t i) { return u32(mix(2 * i)) >> mix(2 * i + 1) % 32; }));
  awkward("a-third-zero", fill<u32>(in_keys, ODD, [] __device__(size_t i) { return mix(2 * i) % 3 == 0 ? 0u : u32(mix(2 * i + 1)); }));
  awkward("1000-values", fill<u32>(in_keys, ODD, [] __device__(size_t i) { return u32(mix(mix(i) % 1000)); }));
  awkward("zipf-ranks", fill<u32>(in_keys, ODD, [] __device__(size_t i) { return zipf(i); }));
  awkward("near-zero", fill<u32>(in_keys, ODD, [] __device__(size_t i) { return u32(int(bell(i) * 1e5f)) ^ 1u << 31; }));
  float* f32 = fill<float>(in_keys, n, [] __device__(size_t i) { return bell(i); });
  sort_keys("f32/bell", 28, f32), sort_pairs("f32/bell", 22, f32);
  u64* k64 = random<u64>(in_keys, n);
  for (int lg : {24, 28}) sort_keys("u64/uniform", lg, k64), sort_pairs("u64/uniform", lg, k64);
  sort_keys("u16/uniform", 28, random<u16>(in_keys, n));
  sort_keys("u8/uniform", 28, random<u8>(in_keys, n));
}

#ifdef WITH_REFERENCE_PROGRAMS
// 16 windows of signed digits, each with `bits` bits of bucket, two windows a launch.
void buckets() {
  for (auto [lg, bits] : {std::pair{18, 11u}, {21, 14u}, {24, 17u}}) {
    size_t len = size_t(1) << lg;
    u32 rows = 16, width = bits;
    fill<u32>(in_values, rows * len, [width] __device__(size_t i) {
      u64 r = mix(i);
      u32 magnitude = (r >> 1) % ((1u << width) + 1);
      return magnitude ? magnitude | u32(r & 1) << 31 : 0u;
    });
    vec2d_t<u32> digits{u32(len), (u32*)in_keys}, ends{1u << width, (u32*)out_values};
    vec2d_t<uint2> scratch{u32(len), (uint2*)temp};
    measure(sized("buckets/16x" + to_string(width) + "bit", lg), "sppark", len, [&] {
      for (u32 row = 0; row < rows; row += 2) {
        void* args[] = {&digits, &len, &row, &scratch, &ends, &width, &width, &width};
        check(cudaLaunchCooperativeKernel((void*)::sort, dim3(32, 2), SORT_BLOCKDIM, args, 4 << DIGIT_BITS));
      }
    }, [&] { check(cudaMemcpy(in_keys, in_values, rows * len * 4, cudaMemcpyDeviceToDevice)); });
  }
}
#endif

// Every key against every item, tiles taken in order, early exit: the method rocPRIM documents.
__global__ void compare_all(const u32* x, u32 n, const u32* keys, u32 key_count, u32* ticket_and_best) {
  __shared__ u32 base, best;
  for (;;) {
    if (threadIdx.x == 0) base = atomicAdd(ticket_and_best, 4096) + 1, best = *(volatile u32*)(ticket_and_best + 1);
    __syncthreads();
    u32 from = base;
    if (from >= n || from > best) return;
    u32 items[16], first = ~0u;
    for (int i = 0; i < 16; i++) items[i] = x[from + i * 256 + threadIdx.x];
    for (u32 k = 0; k < key_count; k++) {
      u32 key = keys[k];
      for (int i = 0; i < 16; i++) if (items[i] == key) first = min(first, u32(i));
    }
    if (first != ~0u) atomicMin(ticket_and_best + 1, from + first * 256 + threadIdx.x);
    __syncthreads();
  }
}
// Items are odd and keys even over the whole range, so no range check can tell them apart.
void finds() {
  u32 n = 1 << 28;
  u32* keys = fill<u32>(in_values, 1000, [] __device__(size_t i) { return u32(mix(~i)) & ~1u; });
  for (int percent : {10, 50, 100}) {
    u32 at = u64(n) * percent / 100;
    u32* x = fill<u32>(in_keys, n, [at, keys] __device__(size_t i) { return i == at ? keys[0] : u32(mix(i)) | 1; });
    for (u32 count : {1, 10, 100, 1000}) {
      string id = "find/u32/keys" + to_string(count) + "/at" + to_string(percent) + "/2^28";
      auto is_key = [keys, count] __device__(u32 item) {
        bool hit = false;
        for (u32 k = 0; k < count; k++) hit |= item == keys[k];
        return hit;
      };
      measure(id, "thrust", n, [&] { if (thrust::find_if(thrust::device, x, x + n, is_key) - x != at) abort(); });
#if CUB_VERSION >= 300300
      measure(id, "cub", n, [&] {
        size_t bytes = TEMP_BYTES;
        u32 found;
        check(cub::DeviceFind::FindIf(temp, bytes, x, (u32*)out_keys, is_key, n));
        check(cudaMemcpy(&found, out_keys, 4, cudaMemcpyDeviceToHost));
        if (found != at) abort();
      });
#endif
      measure(id, "compare-all", n, [&] {
        u32 found;
        check(cudaMemsetAsync(out_keys, 0xff, 8));
        compare_all<<<1056, 256>>>(x, n, keys, count, (u32*)out_keys);
        check(cudaMemcpy(&found, out_keys + 4, 4, cudaMemcpyDeviceToHost));
        if (std::min(found, n) != at) abort();
      });
    }
  }
}

template <class T> void differences(string type, int lg) {
  int n = 1 << lg;
  T* x = random<T>(in_keys, n);
  CUB(sized("difference/" + type, lg), n, DeviceAdjacentDifference::SubtractLeftCopy, x, (T*)out_keys, n, cuda::std::minus<T>{});
  CUB(sized("difference-in-place/" + type, lg), n, DeviceAdjacentDifference::SubtractLeft, x, n, cuda::std::minus<T>{});
}

// Copies of ordinary host memory, which prims-benches times as write and read.
void transfers() {
  std::vector<u32> host(1 << 28, 1);
  for (int lg : {8, 12, 16, 20, 24, 28}) {
    size_t bytes = size_t(4) << lg;
    measure(sized("host/write", lg), "cudaMemcpy", 0, [&] { check(cudaMemcpy(in_keys, host.data(), bytes, cudaMemcpyHostToDevice)); }, [] {});
    measure(sized("host/read", lg), "cudaMemcpy", 0, [&] { check(cudaMemcpy(host.data(), in_keys, bytes, cudaMemcpyDeviceToHost)); }, [] {});
  }
}

#ifdef WITH_REFERENCE_PROGRAMS
void tries(const char* path) {
  std::ifstream file(path, std::ios::binary);
  string text(std::istreambuf_iterator<char>(file), {});
  if (text.empty()) { fprintf(stderr, "no text at %s: trie rows left out\n", path); return; }
  cudaDeviceProp device;
  check(cudaGetDeviceProperties(&device, 0));
  int blocks = device.multiProcessorCount * device.maxThreadsPerMultiProcessor >> 10;
  trie *root = (trie*)temp, *next = root + 1;
  for (int copies : {1, 32}) {
    size_t len = text.size() * copies;
    check(cudaMemset(in_keys, 0, len + 1));
    for (int c = 0; c < copies; c++) check(cudaMemcpy(in_keys + c * text.size(), text.data(), text.size(), cudaMemcpyHostToDevice));
    measure("trie/books/x" + to_string(copies), "libcu++", len,
      [&] { call_make_trie<<<blocks, 1024>>>(root, (cuda::std::atomic<trie*>*)out_keys, in_keys, in_keys + len); },
      [&] { check(cudaMemset(root, 0, sizeof(trie) << 20)); check(cudaMemcpy(out_keys, &next, 8, cudaMemcpyHostToDevice)); });
  }
}
#endif

int main(int argc, char** argv) {
  if (argc < 2) return fprintf(stderr, "usage: peers TEXT_FILE [part of an id]\n"), 2;
  filter = argc > 2 ? argv[2] : "";
  for (char** buffer : {&in_keys, &out_keys, &in_values, &out_values}) check(cudaMalloc(buffer, 2 * GIB));
  check(cudaMalloc(&temp, TEMP_BYTES));
  cudaDeviceProp card;
  check(cudaGetDeviceProperties(&card, 0));
  printf("# card %s\n# CUB %d\n", card.name, CUB_VERSION);
  limits(), histograms(), sorts(), finds();
  differences<u8>("u8", 30), differences<u32>("u32", 20), differences<u32>("u32", 28), differences<u64>("u64", 27);
  for (int lg : {20, 28}) CUB(sized("scan/u32", lg), 1 << lg, DeviceScan::ExclusiveSum, (u32*)in_keys, (u32*)out_keys, 1 << lg);
  transfers();
#ifdef WITH_REFERENCE_PROGRAMS
  buckets(), tries(argv[1]);
#endif
}
