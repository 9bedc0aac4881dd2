// Ray tracing of spheres (centre in xyz, radius in w) with shadows and mirror reflections.
// Whether a ray grazes a sphere hangs on the last bit, so the geometry uses explicit fused
// multiply-adds and does not depend on which operations a compiler chooses to contract.
#define BOUNCES 3

__device__ float dot3(float3 a, float3 b)
{
    return fmaf(a.x, b.x, fmaf(a.y, b.y, a.z * b.z));
}

__device__ float3 along(float3 from, float3 way, float t)
{
    return make_float3(fmaf(way.x, t, from.x), fmaf(way.y, t, from.y), fmaf(way.z, t, from.z));
}

__device__ float3 unit(float3 v)
{
    float scale = 1.0f / sqrtf(dot3(v, v));
    return make_float3(v.x * scale, v.y * scale, v.z * scale);
}

__device__ float3 from_centre(float3 p, float4 sphere)
{
    return make_float3(p.x - sphere.x, p.y - sphere.y, p.z - sphere.z);
}

// The distance along the ray to the sphere, or a negative number.
__device__ float hit(float3 origin, float3 way, float4 sphere)
{
    float3 offset = from_centre(origin, sphere);
    float b = dot3(offset, way);
    float square = fmaf(b, b, fmaf(sphere.w, sphere.w, -dot3(offset, offset)));
    return square > 0.0f ? -b - sqrtf(square) : -1.0f;
}

__global__ void raytrace(const float4 *spheres, int count, float *image, int width, int height)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;

    float3 light = make_float3(0.48f, 0.6f, -0.64f);
    float3 origin = make_float3(0.0f, 0.0f, 0.0f);
    float3 way = unit(make_float3(x - width / 2, height / 2 - y, width));
    float brightness = 0.0f, weight = 1.0f;
    for (int bounce = 0; bounce < BOUNCES; bounce++) {
        int nearest = -1;
        float reach = 1e30f;
        for (int s = 0; s < count; s++) {
            float t = hit(origin, way, spheres[s]);
            if (t > 1e-3f && t < reach) {
                reach = t;
                nearest = s;
            }
        }
        if (nearest < 0) {
            brightness += weight * (0.3f + 0.2f * way.y);
            break;
        }
        origin = along(origin, way, reach);
        float3 normal = unit(from_centre(origin, spheres[nearest]));
        float diffuse = fmaxf(dot3(normal, light), 0.0f);
        for (int s = 0; s < count && diffuse > 0.0f; s++) {
            if (hit(origin, light, spheres[s]) > 1e-3f)
                diffuse = 0.0f;
        }
        brightness += weight * (0.05f + 0.6f * diffuse);
        weight *= 0.4f;
        way = along(way, normal, -2.0f * dot3(way, normal));
    }
    image[y * width + x] = brightness;
}
