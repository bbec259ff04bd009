// arch: sm_120
// owners: packet=48 closest=16
// others: sphere=4 toCentre=6 along=4 discriminant=4 t=4 index=1 firstRay=1
struct Vec3 {
  float x, y, z;
};

__device__ inline Vec3 operator-(const Vec3& a, const Vec3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ inline float dot(const Vec3& a, const Vec3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

struct Ray {
  Vec3 origin, direction;
};

struct Hit {
  float distance = 1e30f;
  int primitive = -1;

  __device__ void record(float t, int id) {
    if (t > 1e-4f && t < distance) {
      distance = t;
      primitive = id;
    }
  }
};

struct alignas(16) Sphere {
  Vec3 centre;
  float radiusSquared;

  __device__ void intersect(const Ray& ray, int id, Hit* hit) const {
    const Vec3 toCentre = centre - ray.origin;
    const float along = dot(toCentre, ray.direction);
    const float discriminant = along * along - dot(toCentre, toCentre) + radiusSquared;
    hit->record(along - discriminant * rsqrtf(discriminant), id);
  }
};

constexpr int PacketSize = 8;

__global__ void tracePackets(const Ray* rayQueue, const Sphere* scene, int sphereCount, Hit* hitQueue) {
  const int firstRay = (blockIdx.x * blockDim.x + threadIdx.x) * PacketSize;
  Ray packet[PacketSize];
  Hit closest[PacketSize];
  for (int r = 0; r < PacketSize; ++r) packet[r] = rayQueue[firstRay + r];
#pragma unroll 1
  for (int index = 0; index < sphereCount; ++index) {
    const Sphere sphere = scene[index];
#pragma unroll
    for (int r = 0; r < PacketSize; ++r) sphere.intersect(packet[r], index, &closest[r]);
  }
  for (int r = 0; r < PacketSize; ++r) hitQueue[firstRay + r] = closest[r];
}
