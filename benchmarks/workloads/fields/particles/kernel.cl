// OpenCL C twin of kernel.cu.
// One step of a particle system held as an array of structs: gravity, drag and a bouncy floor.
typedef struct {
    float x, y, z;
    float vx, vy, vz;
    float mass;
    float age;
} Particle;

__kernel void advance(__global const Particle *before, __global Particle *after, int count,
                      float dt)
{
    int i = get_global_id(0);
    if (i >= count)
        return;

    Particle p = before[i];
    if (p.y < 0.0f && p.vy < 0.0f) {
        p.y = -p.y;
        p.vy *= -0.8f;
    }
    float speed = sqrt(p.vx * p.vx + p.vy * p.vy + p.vz * p.vz);
    float kept = 1.0f - 0.1f * speed * dt / p.mass;
    p.vx *= kept;
    p.vy = p.vy * kept - 9.81f * dt;
    p.vz *= kept;
    p.x += p.vx * dt;
    p.y += p.vy * dt;
    p.z += p.vz * dt;
    p.age += dt;
    after[i] = p;
}
