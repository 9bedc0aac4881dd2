// The driver API and NVRTC, alone and beside the runtime.
// FLAGS: -lcuda -lnvrtc
#include <cuda.h>
#include <nvrtc.h>

#include <string>
#include <thread>
#include <vector>

#include "check.h"

#define DOES(...) CHECK((__VA_ARGS__) == 0)

struct Compiled {
  nvrtcResult result;
  std::string log, code, symbol;
};

Compiled compile(const char* source, std::vector<const char*> options = {},
                 const char* expression = nullptr) {
  const char *header = "#define SEVEN 7", *name = "seven.h";
  nvrtcProgram program;
  DOES(nvrtcCreateProgram(&program, source, "made.cu", 1, &header, &name));
  if (expression) DOES(nvrtcAddNameExpression(program, expression));
  Compiled made{nvrtcCompileProgram(program, options.size(), options.data())};
  size_t bytes = 0;
  DOES(nvrtcGetProgramLogSize(program, &bytes));
  made.log.resize(bytes - 1);
  DOES(nvrtcGetProgramLog(program, made.log.data()));
  DOES(nvrtcGetPTXSize(program, &bytes));
  made.code.resize(bytes - 1);
  DOES(nvrtcGetPTX(program, made.code.data()));
  const char* symbol = "";
  if (expression) DOES(nvrtcGetLoweredName(program, expression, &symbol));
  made.symbol = symbol;
  DOES(nvrtcDestroyProgram(&program));
  return made;
}

template <class T>
T read(CUdeviceptr address) {
  T value;
  DOES(cuMemcpyDtoH(&value, address, sizeof value));
  return value;
}

void contexts() {
  CUcontext first, second, seen;
  CUdeviceptr address;
  DOES(cuCtxGetCurrent(&seen));
  CHECK(!seen && cuMemAlloc(&address, 4) == CUDA_ERROR_INVALID_CONTEXT);
  DOES(cuCtxCreate(&first, nullptr, 0, 0));
  DOES(cuCtxCreate(&second, 0, 0));
  DOES(cuMemAlloc(&address, 4));
  DOES(cuCtxPopCurrent(&seen));
  CHECK(seen == second && !cuCtxGetCurrent(&seen) && seen == first);
  std::thread([&] {
    DOES(cuCtxSetCurrent(second));
    DOES(cuMemsetD32(address, 5, 1));
    CHECK(read<int>(address) == 5);
  }).join();
  DOES(cuCtxDestroy(second));
  CHECK(cuMemFree(address) == CUDA_ERROR_INVALID_VALUE && cudaGetLastError() == cudaSuccess);
  CHECK(cuCtxPushCurrent(second) == CUDA_ERROR_INVALID_CONTEXT);
  DOES(cuCtxDestroy(first));
  CHECK(!cuCtxGetCurrent(&seen) && !seen);
  OK(cudaFree(nullptr));
  DOES(cuDevicePrimaryCtxRetain(&first, 0));
  CHECK(!cuCtxGetCurrent(&seen) && seen == first);
}

void modules() {
  const Compiled made =
      compile(R"(#include "seven.h"
    static __device__ int total = 100;
    template <class T> __global__ void add(char a, T b) { atomicAdd(&total, a * b + SEVEN * N); })",
              {"-DN=2", "--gpu-architecture=compute_80", "-lineinfo"}, "add<double>");
  CHECK(made.result == NVRTC_SUCCESS && made.log.empty());
  CUmodule module;
  CUfunction add;
  CUdeviceptr total;
  size_t bytes = 0;
  DOES(cuModuleLoadData(&module, made.code.c_str()));
  DOES(cuModuleGetFunction(&add, module, made.symbol.c_str()));
  DOES(cuModuleGetGlobal(&total, &bytes, module, "total"));
  CHECK(bytes == 4 && cuModuleGetGlobal(&total, &bytes, module, "other") == CUDA_ERROR_NOT_FOUND);

  struct {
    char a = 2;
    double b = 3;
  } packed;
  size_t size = sizeof packed;
  void* each[] = {&packed.a, &packed.b};
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   CU_LAUNCH_PARAM_END};
  DOES(cuLaunchKernel(add, 1, 1, 1, 2, 1, 1, 0, nullptr, nullptr, extra));
  CHECK(read<int>(total) == 140);
  CHECK(cuLaunchKernel(add, 1, 1, 1, 2048, 1, 1, 0, nullptr, each, nullptr) ==
        CUDA_ERROR_INVALID_VALUE);

  CUstream stream;
  CUgraph graph;
  CUgraphExec executable;
  DOES(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
  DOES(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  DOES(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, stream, each, nullptr));
  DOES(cuStreamEndCapture(stream, &graph));
  DOES(cuGraphInstantiate(&executable, graph, 0));
  DOES(cuGraphLaunch(executable, stream));
  OK(cudaGraphLaunch(executable, stream));
  CHECK(read<int>(total) == 180);
  DOES(cuModuleUnload(module));
  DOES(cuGraphExecDestroy(executable));
  DOES(cuGraphDestroy(graph));
  CHECK(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, nullptr, each, nullptr) ==
        CUDA_ERROR_INVALID_HANDLE);
}

void errors() {
  const Compiled bad = compile("\n__global__ void k() { nothing; }");
  CHECK(bad.result == NVRTC_ERROR_COMPILATION && bad.log.find("made.cu:2") != bad.log.npos);
  CHECK(compile("", {"--no-such"}).result == NVRTC_ERROR_INVALID_OPTION);
  char log[200];
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log, (void*)sizeof log};
  CUmodule module;
  CHECK(cuModuleLoadDataEx(&module, "\177ELF", 2, options, values) == CUDA_ERROR_INVALID_IMAGE);
  CHECK(strstr(log, "a cubin from NVIDIA's tools"));
}

void linking() {
  Compiled parts[] = {
      compile(
          R"(__device__ int twice(int); extern "C" __global__ void k(int* p) { *p = twice(21); })",
          {"-rdc=true"}),
      compile("__device__ int twice(int x) { return 2 * x; }", {"-dc"})};
  CUlinkState link;
  void* code;
  DOES(cuLinkCreate(0, nullptr, nullptr, &link));
  for (Compiled& part : parts) {
    CHECK(cuLinkComplete(link, &code, nullptr) != CUDA_SUCCESS);
    DOES(cuLinkAddData(link, CU_JIT_INPUT_PTX, part.code.data(), part.code.size(), "", 0, nullptr,
                       nullptr));
  }
  DOES(cuLinkComplete(link, &code, nullptr));
  CUlibrary library;
  CUkernel kernel;
  DOES(cuLibraryLoadData(&library, code, nullptr, nullptr, 0, nullptr, nullptr, 0));
  DOES(cuLinkDestroy(link));
  DOES(cuLibraryGetKernel(&kernel, library, "k"));
  int* answer = managed<int>(1);
  void* arguments[] = {&answer};
  OK(cudaLaunchKernel((const void*)kernel, 1, 1, arguments, 0, nullptr));
  DOES(cuLibraryUnload(library));
  CHECK(*answer == 42);
}

__global__ void number(int* values) { values[blockIdx.x * 256 + threadIdx.x] = blockIdx.x; }

// An array grows in place, and a kernel runs over the seam.
void virtual_memory() {
  const CUmemAllocationProp properties{
      CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  size_t piece;
  CUdeviceptr start;
  DOES(cuMemGetAllocationGranularity(&piece, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  DOES(cuMemAddressReserve(&start, 4 * piece, 0, 0, 0));
  for (size_t bytes = piece; bytes <= 2 * piece; bytes += piece) {
    CUmemGenericAllocationHandle memory;
    DOES(cuMemCreate(&memory, piece, &properties, 0));
    DOES(cuMemMap(start + bytes - piece, piece, 0, memory, 0));
    CHECK(cuMemMap(start, piece, 0, memory, 0) == CUDA_ERROR_INVALID_VALUE);
    DOES(cuMemRelease(memory));
    DOES(cuMemSetAccess(start + bytes - piece, piece, &access, 1));
    number<<<bytes / 1024, 256>>>((int*)start);
    CHECK(read<int>(start + bytes - 4) == int(bytes / 1024 - 1));
  }
  CHECK(read<long>(start + piece - 4) >> 32 == long(piece / 1024));
  CHECK(cuMemsetD8(start, 0, 3 * piece) == CUDA_ERROR_INVALID_VALUE);
  DOES(cuMemUnmap(start, 2 * piece));
  DOES(cuMemAddressFree(start, 4 * piece));
}

__global__ void sample(cudaTextureObject_t texture, float* out) {
  *out = tex2D<float>(texture, 1.5, 1.5);
}

void arrays() {
  const unsigned char texels[] = {0, 0, 9, 0, 51, 9};
  const CUDA_ARRAY_DESCRIPTOR shape{2, 2, CU_AD_FORMAT_UNSIGNED_INT8, 1};
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY};
  DOES(cuArrayCreate(&resource.res.array.hArray, &shape));
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.srcHost = texels, copy.srcPitch = 3;
  copy.dstMemoryType = CU_MEMORYTYPE_ARRAY, copy.dstArray = resource.res.array.hArray;
  copy.WidthInBytes = copy.Height = 2;
  DOES(cuMemcpy2D(&copy));
  const CUDA_TEXTURE_DESC sampling{};
  CUtexObject texture;
  DOES(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  float* out = managed<float>(1);
  sample<<<1, 1>>>(texture, out);
  DOES(cuCtxSynchronize());
  CHECK(*out == 0.2f);
}

void entry_points() {
  void* found = nullptr;
  CUdriverProcAddressQueryResult result;
  DOES(cuGetProcAddress("cuMemAlloc", &found, CUDA_VERSION, 0, &result));
  CUdeviceptr address = 0;
  CHECK(result == CU_GET_PROC_ADDRESS_SUCCESS && !((decltype(&cuMemAlloc))found)(&address, 8));
  OK(cudaGetDriverEntryPoint("cuMemFree", &found, cudaEnableDefault));
  DOES(((decltype(&cuMemFree))found)(address));
  DOES(cuGetProcAddress("malloc", &found, CUDA_VERSION, 0, &result));
  CHECK(!found && result == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}

int main() {
  DOES(cuInit(0));
  contexts();
  modules();
  errors();
  linking();
  virtual_memory();
  arrays();
  entry_points();
  return report();
}
