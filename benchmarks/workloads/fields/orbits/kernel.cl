// OpenCL C twin of kernel.cu.
// Orbits about a point mass in double precision, by the leapfrog method, one body per thread.
// Gives each body's final position and its least distance from the centre.
__kernel void orbits(__global const double2 *position, __global const double2 *velocity,
                     __global double2 *end, __global double *closest, int bodies, int steps,
                     double dt)
{
    int i = get_global_id(0);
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
