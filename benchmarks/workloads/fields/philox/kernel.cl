// OpenCL C twin of kernel.cu.
// Random walks driven by the counter-based generator Philox4x32-10 (Salmon et al., "Parallel
// Random Numbers: As Easy as 1, 2, 3", 2011). Each thread is one walker.
uint4 philox(uint4 counter, uint2 key)
{
    for (int i = 0; i < 10; i++) {
        unsigned high0 = mul_hi(0xD2511F53u, counter.x), low0 = 0xD2511F53u * counter.x;
        unsigned high1 = mul_hi(0xCD9E8D57u, counter.z), low1 = 0xCD9E8D57u * counter.z;
        counter = (uint4)(high1 ^ counter.y ^ key.x, low1, high0 ^ counter.w ^ key.y, low0);
        key.x += 0x9E3779B9u;
        key.y += 0xBB67AE85u;
    }
    return counter;
}

float uniform_step(unsigned bits)
{
    return (float)(bits >> 8) * (1.0f / 16777216.0f) - 0.5f;
}

__kernel void random_walk(__global float *position, int walkers, int draws, int seed)
{
    int walker = get_global_id(0);
    if (walker >= walkers)
        return;

    float x = 0.0f;
    for (int draw = 0; draw < draws; draw++) {
        uint4 bits = philox((uint4)(walker, draw, 0, 0), (uint2)(seed, 0));
        x += uniform_step(bits.x) + uniform_step(bits.y);
        x += uniform_step(bits.z) + uniform_step(bits.w);
    }
    position[walker] = x;
}
