#!/usr/bin/env bash
# Rebuilds every listing and cubin in samples/ and tests/debug/ with the nvcc, ptxas and nvdisasm on PATH.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Drops the sections that hold only debug or constant data, and squeezes the padding.
trim() {
  awk 'BEGIN { keep = 1 }
       /^\/\/-------/ { keep = $2 ~ /^(\.text|\.nv\.info|\.nv\.shared|\.note\.nv\.tkinfo|SYMBOLS)/ }
       keep && NF && !/^[ \t]*\/\/ \.\.\.\./' | tr -s ' \t' ' '
}

# [encodings=1] sample NAME SOURCE ARCH PTXAS_FLAGS [NVCC_FLAG...]
sample() {
  local name=$1 source=$2 arch=$3 ptxas_flags=$4
  shift 4
  # nvcc records absolute paths, so they are made relative in the PTX on its way to ptxas.
  nvcc -ptx -lineinfo -arch="${arch/sm/compute}" "$@" "samples/$source" -o - |
    sed -E -e '/^[[:space:]]*\.file/ s#"[^"]*/(samples|include)/#"\1/#' >"$scratch/$name.ptx"
  # shellcheck disable=SC2086 # PTXAS_FLAGS is a list of words.
  ptxas -lineinfo -arch="$arch" $ptxas_flags "$scratch/$name.ptx" -o "$scratch/$name.cubin"
  nvdisasm -gi ${encodings:+-hex} "$scratch/$name.cubin" | trim >"samples/$name.sass"
}

sample scale scale.cu sm_90 ""
sample sgemm_fits sgemm.cu sm_90 "" -DMIN_BLOCKS=2
sample sgemm_spills sgemm.cu sm_90 "" -DMIN_BLOCKS=3
sample divide divide.cu sm_90 -maxrregcount=64 -DSIZE=6
sample mixed_local mixed_local.cu sm_90 ""
sample control control.cu sm_90 ""
encodings=1 sample early_load early_load.cu sm_90 ""
sample warp_roles warp_roles.cu sm_90a ""
cp "$scratch/scale.cubin" "$scratch/sgemm_spills.cubin" samples/

# The tests' -G cubin, and the same kernel optimised. ptxas records its arguments, so they name no folder.
for build in debug:-G:-g optimised:-lineinfo:-lineinfo; do
  IFS=: read -r name nvcc_flag ptxas_flag <<<"$build"
  nvcc -ptx "$nvcc_flag" -arch=compute_90 tests/debug/named.cu -o - |
    sed -E -e '/^[[:space:]]*\.file/ s#"[^"]*/(tests|include)/#"\1/#' >"$scratch/$name.ptx"
  (cd "$scratch" && ptxas "$ptxas_flag" -arch=sm_90 "$name.ptx" -o "$name.cubin")
  # DWARF holds the working directory. Offsets must not move, so as many slashes take its place.
  LC_ALL=C sed "s#$PWD#${PWD//?//}#g" "$scratch/$name.cubin" >"tests/debug/$name.cubin"
  nvdisasm -c "tests/debug/$name.cubin" | trim >"tests/debug/$name.sass"
done
