// arch: sm_90
// owners: H=24 E=24 read=24
// others: H=12 E=4 F=3 diag=3 up=3 match=8 best=2 base=1 col=1 pair=1 reads=2 refs=2 scores=2 ref_len=1 gap_open=1
// others: gap_ext=1 cell=12 from_diag=12
#define READ_LEN 24
#define MAX2(a, b) ((a) > (b) ? (a) : (b))

__device__ static void update_cell(int *h, int *e, int *f, int from_diag, int gap_open, int gap_ext)
{
    int cell = MAX2(MAX2(from_diag, 0), MAX2(*e, *f));
    *e = MAX2(*e - gap_ext, cell - gap_open);
    *f = MAX2(*f - gap_ext, cell - gap_open);
    *h = cell;
}

__global__ void smith_waterman(const int *reads, const int *refs, int *scores, int ref_len, int gap_open, int gap_ext)
{
    int H[READ_LEN], E[READ_LEN], read[READ_LEN];
    int pair = threadIdx.x + blockIdx.x * blockDim.x;
    int row, col, best = 0;

    for (row = 0; row < READ_LEN; row++) {
        read[row] = reads[pair * READ_LEN + row];
        H[row] = 0;
        E[row] = -gap_open;
    }
#pragma unroll 1
    for (col = 0; col < ref_len; col++) {
        int base = refs[pair * ref_len + col];
        int diag = 0, F = 0;
#pragma unroll
        for (row = 0; row < READ_LEN; row++) {
            int match = read[row] == base ? 2 : -3;
            int up = H[row];
            update_cell(H + row, E + row, &F, diag + match, gap_open, gap_ext);
            diag = up;
            best = MAX2(best, H[row]);
        }
    }
    scores[pair] = best;
}
