// OpenCL C twin of kernel.cu.
// Ray tracing of spheres (centre in xyz, radius in w) with shadows and mirror reflections.
// Whether a ray grazes a sphere hangs on the last bit, so the geometry uses explicit fused
// multiply-adds and does not depend on which operations a compiler chooses to contract.
#define BOUNCES 3

float dot3(float3 a, float3 b)
{
    return fma(a.x, b.x, fma(a.y, b.y, a.z * b.z));
}

float3 along(float3 from, float3 way, float t)
{
    return (float3)(fma(way.x, t, from.x), fma(way.y, t, from.y), fma(way.z, t, from.z));
}

float3 unit(float3 v)
{
    float scale = 1.0f / sqrt(dot3(v, v));
    return (float3)(v.x * scale, v.y * scale, v.z * scale);
}

float3 from_centre(float3 p, float4 sphere)
{
    return (float3)(p.x - sphere.x, p.y - sphere.y, p.z - sphere.z);
}

// The distance along the ray to the sphere, or a negative number.
float hit(float3 origin, float3 way, float4 sphere)
{
    float3 offset = from_centre(origin, sphere);
    float b = dot3(offset, way);
    float square = fma(b, b, fma(sphere.w, sphere.w, -dot3(offset, offset)));
    return square > 0.0f ? -b - sqrt(square) : -1.0f;
}

__kernel void raytrace(__global const float4 *spheres, int count, __global float *image, int width,
                       int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    float3 light = (float3)(0.48f, 0.6f, -0.64f);
    float3 origin = (float3)(0.0f, 0.0f, 0.0f);
    float3 way = unit((float3)(x - width / 2, height / 2 - y, width));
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
        float diffuse = fmax(dot3(normal, light), 0.0f);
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
