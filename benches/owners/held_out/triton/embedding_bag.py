# arch: sm_86
# owners: pooled=32 largest=32
# others: vectors=32 ids=4 bags=4 features=2 slot=1 indices_ptr=8 table_ptr=4
import triton
import triton.language as tl


@triton.jit
def embedding_bag(table_ptr, indices_ptr, mean_ptr, max_ptr, bag_size, BAGS: tl.constexpr, DIM: tl.constexpr):
    bags = tl.program_id(0) * BAGS + tl.arange(0, BAGS)
    features = tl.arange(0, DIM)
    pooled = tl.zeros([BAGS, DIM], dtype=tl.float32)
    largest = tl.full([BAGS, DIM], -float("inf"), dtype=tl.float32)
    for slot in range(bag_size):
        ids = tl.load(indices_ptr + bags * bag_size + slot)
        vectors = tl.load(
            table_ptr + ids[:, None] * DIM + features[None, :],
            mask=ids[:, None] >= 0,
            other=0.0,
        )
        pooled += vectors
        largest = tl.maximum(largest, vectors)
    where = bags[:, None] * DIM + features[None, :]
    tl.store(max_ptr + where, largest)
    tl.store(mean_ptr + where, pooled * (1.0 / bag_size))


KERNEL = embedding_bag
TYPES = {"table_ptr": "*fp32", "indices_ptr": "*i32", "mean_ptr": "*fp32", "max_ptr": "*fp32"}
CONSTANTS = {"BAGS": 4, "DIM": 1024}
OPTIONS = {"num_warps": 4, "num_stages": 1}
