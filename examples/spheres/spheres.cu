// A path tracer. Each thread of a warp follows one ray through a pixel, and shuffles add them up.

struct Vec {
  float x, y, z;
};

__device__ Vec operator+(Vec a, Vec b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ Vec operator-(Vec a, Vec b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ Vec operator*(Vec a, Vec b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
__device__ Vec operator*(Vec a, float s) { return {a.x * s, a.y * s, a.z * s}; }
__device__ float dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ Vec unit(Vec a) { return a * rsqrtf(dot(a, a)); }
__device__ Vec mix(Vec a, Vec b, float t) { return a + (b - a) * t; }

struct Camera {
  float distance, height, focus, aperture;
};

// A sphere that rests on the floor at (x, z).
struct Sphere {
  float x, z, radius;
  Vec colour;
  bool is_metal;
};

constexpr int sphere_count = 9;
__constant__ Sphere spheres[sphere_count] = {
    {0.0f, 0.0f, 1.1f, {0.92f, 0.92f, 0.95f}, true},
    {-2.15f, -0.3f, 0.75f, {0.85f, 0.08f, 0.05f}, false},
    {2.1f, -0.2f, 0.8f, {1.0f, 0.72f, 0.3f}, true},
    {-0.95f, -1.7f, 0.36f, {0.02f, 0.5f, 0.5f}, false},
    {0.95f, -1.9f, 0.42f, {0.04f, 0.14f, 0.7f}, false},
    {-2.0f, -2.7f, 0.24f, {0.95f, 0.55f, 0.42f}, true},
    {2.2f, -2.5f, 0.22f, {0.95f, 0.55f, 0.03f}, false},
    {-3.6f, 4.5f, 1.0f, {0.9f, 0.88f, 0.8f}, false},
    {5.0f, 5.5f, 1.2f, {0.35f, 0.08f, 0.5f}, false},
};

struct Random {
  unsigned state;

  __device__ float next() {
    state = (state ^ (state >> 15)) * 0x2c1b3c6du + 0x9e3779b9u;
    state = (state ^ (state >> 13)) * 0x297a2d39u;
    return int(state >> 8) * 0x1p-24f;
  }

  __device__ Vec direction() {
    const float y = 2 * next() - 1, angle = 6.2831853f * next(), ring = sqrtf(1 - y * y);
    return {ring * cosf(angle), y, ring * sinf(angle)};
  }
};

struct Hit {
  float distance;
  Vec normal, colour;
  bool is_metal;
};

__device__ Hit trace(Vec from, Vec along) {
  Hit hit{along.y < 0 ? -from.y / along.y : INFINITY, {0, 1, 0}};
  const Vec ground = from + along * hit.distance;
  const bool is_dark = fabsf(rintf(ground.x / 2) * 2 - ground.x) < 0.5f !=
                       fabsf(rintf(ground.z / 2) * 2 - ground.z) < 0.5f;
  hit.colour = is_dark ? Vec{0.16f, 0.17f, 0.2f} : Vec{0.6f, 0.58f, 0.55f};

  for (const Sphere& sphere : spheres) {
    const Vec to_centre = Vec{sphere.x, sphere.radius, sphere.z} - from;
    const float middle = dot(to_centre, along);
    const float depth = middle * middle - dot(to_centre, to_centre) + sphere.radius * sphere.radius;
    if (middle < 0 || depth < 0) continue;
    const float distance = middle - sqrtf(depth);
    if (distance < hit.distance) {
      hit = {distance, unit(along * distance - to_centre), sphere.colour, sphere.is_metal};
    }
  }
  return hit;
}

__device__ Vec sky(Vec along, Vec sun) {
  const float glow = expf(60 * (dot(along, sun) - 1));
  const Vec air = mix({0.1f, 0.24f, 0.6f}, {1.25f, 0.75f, 0.5f}, expf(-7 * fmaxf(along.y, 0)));
  return air + Vec{9, 7, 5} * (glow * glow);
}

__device__ Vec radiance(Vec from, Vec along, Random& random) {
  const Vec sun = unit({-0.8f, 0.5f, -0.35f});
  Vec light{0, 0, 0}, filter{1, 1, 1};
  for (int bounce = 0; bounce < 5; ++bounce) {
    const Hit hit = trace(from, along);
    const float clearness = expf(-0.0002f * hit.distance * hit.distance);
    light = light + filter * sky(along, sun) * (1 - clearness);
    if (clearness < 0.001f) break;
    filter = filter * clearness;
    from = from + along * hit.distance + hit.normal * 0.001f;

    const float cosine = -dot(along, hit.normal), grazing = (1 - cosine) * (1 - cosine);
    const float gloss = hit.is_metal ? 1 : 0.05f + 0.6f * grazing * grazing * (1 - cosine);
    if (hit.is_metal) {
      filter = filter * hit.colour;
    } else {
      // Matte light: one ray toward the sun, and one to see how much of the sky is open.
      const Vec to_sun = unit(sun + random.direction() * 0.08f);
      const Vec to_sky = unit(hit.normal * 1.001f + random.direction());
      Vec matte{0.04f, 0.04f, 0.04f};
      if (isinf(trace(from, to_sun).distance)) {
        matte = matte + Vec{1.7f, 1.35f, 1.0f} * fmaxf(dot(hit.normal, to_sun), 0);
      }
      if (isinf(trace(from, to_sky).distance)) matte = matte + Vec{0.24f, 0.3f, 0.48f};
      light = light + filter * hit.colour * matte * (1 - gloss);
      filter = filter * gloss;
    }
    if (dot(filter, filter) < 0.002f) break;
    along = along + hit.normal * (2 * cosine);
  }
  return light;
}

__device__ float warp_mean(float value) {
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_xor_sync(~0u, value, offset);
  return value / 32;
}

__device__ unsigned char to_display(float light) {
  return 255.9f * powf(1 - expf(-1.3f * light), 1 / 2.0f);
}

__global__ void render(int width, int height, Camera camera, uchar3* picture) {
  const int column = blockIdx.x * blockDim.y + threadIdx.y, row = blockIdx.y;
  if (column >= width) return;
  const int pixel = row * width + column;
  Random random{(pixel * 32 + threadIdx.x) * 0x9e3779b9u};

  const Vec eye{0, camera.height, -camera.distance};
  const Vec forward = unit(Vec{0, 0.7f, 0} - eye), right{1, 0, 0}, up{0, forward.z, -forward.y};
  const float u = (column + random.next() - width / 2) / width * 0.8f;
  const float v = (height / 2 - row - random.next()) / width * 0.8f;
  const Vec target = eye + (forward + right * u + up * v) * camera.focus;
  const Vec lens = eye + random.direction() * camera.aperture;

  const Vec light = radiance(lens, unit(target - lens), random);
  const Vec mean{warp_mean(light.x), warp_mean(light.y), warp_mean(light.z)};
  if (threadIdx.x == 0) {
    picture[pixel] = make_uchar3(to_display(mean.x), to_display(mean.y), to_display(mean.z));
  }
}
