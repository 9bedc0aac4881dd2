// Breadth-first search of a graph whose degrees are skewed, as in a social network. The host
// launches one thread. A vertex with many edges hands them to a child grid of the right size, and
// each level starts the next with a tail launch.

constexpr int block = 64;
constexpr int many_edges = 16;

struct Graph {
  int vertices;
  int* first_edge;
  int* degree;
  int* targets;
};

__device__ int has_found;

__device__ int blocks_for(int threads) { return (threads + block - 1) / block; }

// Volatile, because threads race to give a vertex the same depth.
__device__ void reach(volatile int* depth, int vertex, int level) {
  if (depth[vertex] >= 0) return;
  depth[vertex] = level;
  has_found = 1;
}

__global__ void follow_edges(const int* targets, int count, volatile int* depth, int level) {
  int edge = blockIdx.x * blockDim.x + threadIdx.x;
  if (edge < count) reach(depth, targets[edge], level);
}

__global__ void expand(Graph graph, volatile int* depth, int level) {
  int vertex = blockIdx.x * blockDim.x + threadIdx.x;
  if (vertex >= graph.vertices || depth[vertex] != level) return;
  const int* targets = graph.targets + graph.first_edge[vertex];
  int count = graph.degree[vertex];
  if (count < many_edges) {
    for (int edge = 0; edge < count; ++edge) reach(depth, targets[edge], level + 1);
  } else {
    follow_edges<<<blocks_for(count), block, 0, cudaStreamFireAndForget>>>(targets, count, depth,
                                                                          level + 1);
  }
}

__global__ void next_level(Graph graph, int* depth, int level) {
  if (!has_found) return;
  has_found = 0;
  expand<<<blocks_for(graph.vertices), block>>>(graph, depth, level);
  next_level<<<1, 1, 0, cudaStreamTailLaunch>>>(graph, depth, level + 1);
}

__global__ void start_at(int source, int vertices, int* depth) {
  int vertex = blockIdx.x * blockDim.x + threadIdx.x;
  if (vertex < vertices) depth[vertex] = -1;
  if (vertex == source) reach(depth, source, 0);
}

// Leaves each vertex's distance from `source` in `depth`, or -1 if there is no path.
__global__ void search(Graph graph, int source, int* depth) {
  start_at<<<blocks_for(graph.vertices), block>>>(source, graph.vertices, depth);
  next_level<<<1, 1>>>(graph, depth, 0);
}

// The rest makes a graph to search.

__device__ int edges_made;

__global__ void clear_graph() { edges_made = 0; }

__device__ unsigned mix(unsigned x) {
  x = (x ^ x >> 16) * 0x45d9f3b;
  x = (x ^ x >> 16) * 0x45d9f3b;
  return x ^ x >> 16;
}

// Half of the vertices have 2 or 3 edges, an eighth 16 or more, and a few 4096. On average they have
// under 20.
__global__ void make_graph(Graph graph) {
  int vertex = blockIdx.x * blockDim.x + threadIdx.x;
  if (vertex >= graph.vertices) return;
  int count = graph.degree[vertex] = 4096 / (1 + mix(vertex + 1) % 2048);
  int first = graph.first_edge[vertex] = atomicAdd(&edges_made, count);
  for (int edge = 0; edge < count; ++edge) {
    graph.targets[first + edge] = mix(vertex * 4096u + edge + 1) % graph.vertices;
  }
}
