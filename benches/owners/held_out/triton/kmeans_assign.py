# arch: sm_80
# owners: coords=128 nearest=16 label=16
# others: gap=40 distance=16 centre=8 cluster=1 axis=1 sample=1 Centroids=2
import triton
import triton.language as tl


@triton.jit
def assign(Points, Centroids, Labels, n_clusters, ROWS: tl.constexpr, DIMS: tl.constexpr):
    sample = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    axis = tl.arange(0, DIMS)
    coords = tl.load(Points + sample[:, None] * DIMS + axis[None, :])
    nearest = tl.full([ROWS], float("inf"), tl.float32)
    label = tl.zeros([ROWS], tl.int32)
    cluster = 0
    while cluster < n_clusters:
        centre = tl.load(Centroids + cluster * DIMS + axis)
        gap = coords - centre[None, :]
        distance = tl.sum(gap * gap, 1)
        label = tl.where(distance < nearest, cluster, label)
        nearest = tl.minimum(distance, nearest)
        cluster += 1
    tl.store(Labels + sample, label)


KERNEL = assign
TYPES = {"Points": "*fp32", "Centroids": "*fp32", "Labels": "*i32"}
CONSTANTS = {"ROWS": 16, "DIMS": 1024}
OPTIONS = {"num_warps": 4}
