#!/usr/bin/env python3
"""Checks that decoding each distinct word once gives what disassembling whole cubins gives.

Compares `dump` and `report` under both, byte for byte, for each input. SASSCOPE_NVDISASM chooses the nvdisasm.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def differences(command: list[str]) -> list[tuple[bytes, bytes]]:
    environments = (os.environ | {"SASSCOPE_WHOLE_CUBINS": "1"}, os.environ)
    with tempfile.TemporaryFile() as whole, tempfile.TemporaryFile() as by_word:
        for output, environment in zip((whole, by_word), environments, strict=True):
            subprocess.run(command, env=environment, stdout=output, check=True)
            output.seek(0)
        pairs = itertools.zip_longest(whole, by_word, fillvalue=b"")
        return list(itertools.islice(((one, other) for one, other in pairs if one != other), 3))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", type=Path)
    parser.add_argument("--arch")
    parser.add_argument("--sasscope", default="target/release/sasscope")
    arguments = parser.parse_args()
    status = 0
    for path in arguments.inputs:
        selection = [str(path), "--no-cache", *(["--arch", arguments.arch] if arguments.arch else [])]
        listed = json.loads(subprocess.check_output([arguments.sasscope, "list", *selection, "--format", "json"]))
        instructions = sum(kernel["instruction_count"] for kernel in listed["kernels"])
        commands = (["dump", *selection], ["report", *selection, "--format", "json"])
        found = [pair for command in commands for pair in differences([arguments.sasscope, *command])]
        print(f"{path}: {instructions:,} instructions, {'different' if found else 'identical'}", flush=True)
        for whole, by_word in found:
            print(f"  whole:   {whole.decode().strip()[:200]}\n  by word: {by_word.decode().strip()[:200]}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
