// Orbits about a point mass in double precision, by the leapfrog method, one body per thread.
// Gives each body's final position and its least distance from the centre.
__global__ void orbits(const double2 *position, const double2 *velocity, double2 *end,
                       double *closest, int bodies, int steps, double dt)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= bodies)
        return;

    double2 p = position[i], v = velocity[i];
    double least = 1e300;
    for (int step = 0; step < steps; step++) {
        p.x += 0.5 * dt * v.x;
        p.y += 0.5 * dt * v.y;
        double r = sqrt(p.x * p.x + p.y * p.y);
        double pull = dt / (r * r * r);
        v.x -= pull * p.x;
        v.y -= pull * p.y;
        p.x += 0.5 * dt * v.x;
        p.y += 0.5 * dt * v.y;
        least = fmin(least, r);
    }
    end[i] = p;
    closest[i] = least;
}
