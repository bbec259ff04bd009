# Fills the current folder with inputs that bring out every released field, and with stand-ins for NVIDIA's programs.
# $1 is the repository.
cp "$1"/samples/*.sass "$1"/samples/*.cubin "$1"/tests/debug/debug.* .
cp "$1"/tests/released/baseline.json "$1"/tests/released/*.toml .
cp "$1"/samples/sgemm_spills.profile.csv run.csv
printf 'NVR\0' >run.ncu-rep
echo '.target sm_90' | tee sgemm.ptx >scale.ptx

# What Triton leaves in its cache.
mkdir triton
cp sgemm_spills.cubin triton/sgemm.cubin
echo '{"num_warps": 8, "shared": 70000, "num_stages": 3, "hash": "0123456789abcdef"}' >triton/sgemm.json

sed 's/ STL / STS /; s/ LDL / LDS /' sgemm_spills.sass >shared_spills.sass

cat >ranges.sass <<'END'
 .target sm_90
 .section .text.ranges,"ax",@progbits
                                      // +------+
                                      // | GPR  |
                                      // | # 01 |
                                      // +------+
ranges:                               // |      |
.text.ranges:                         // |      |
 /*0000*/ LDC R1, c[0x0][0x28] ;      // | 1  ^ |
 /*0010*/ EXIT ;                      // | 1  : |
END

mkdir tools
cat >tools/nvdisasm <<'END'
#!/bin/sh
cat scale.sass sgemm_spills.sass debug.sass
END
cat >tools/ptxas <<'END'
#!/bin/sh
while [ $# -gt 0 ]; do
  case $1 in
    -maxrregcount=32) echo 'ptxas fatal : Insufficient registers (32)' >&2; exit 255 ;;
    -o) out=$2 ;;
    *scale*) cubin=scale.cubin ;;
  esac
  shift
done
test -z "$out" || cp "${cubin:-sgemm_spills.cubin}" "$out"
END
cp tools/ptxas tools/nvcc
printf '#!/bin/sh\ncat run.csv\n' >tools/ncu
printf '#!/bin/sh\ntest "$1" = --version || exec sleep 600\n' >tools/stuck
chmod +x tools/*
