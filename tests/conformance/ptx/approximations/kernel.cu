// The approximate instructions, on arguments for which their error is relative.

#define ONE(name) asm(name " %0, %1;" : "=f"(out[row++ * 64 + threadIdx.x]) : "f"(x));
#define TWO(name) asm(name " %0, %1, %2;" : "=f"(out[row++ * 64 + threadIdx.x]) : "f"(x), "f"(y));

__global__ void run(float* out, float* tangents) {
  const float x = 2.0f + threadIdx.x / 80.0f, y = 7.0f - threadIdx.x * 0.3f;
  int row = 0;
  ONE("ex2.approx.f32") ONE("ex2.approx.ftz.f32") ONE("lg2.approx.f32")
  ONE("sin.approx.f32") ONE("cos.approx.ftz.f32")
  ONE("rcp.approx.ftz.f32") ONE("sqrt.approx.f32") ONE("rsqrt.approx.f32")
  TWO("div.approx.f32") TWO("div.full.f32")
  asm("tanh.approx.f32 %0, %1;" : "=f"(tangents[threadIdx.x]) : "f"(y / 4));
}
