#!/usr/bin/env python3
"""Redraws docs/explorer.svg from the real explorer. Needs tmux.

cargo build && docs/picture.py target/debug/sasscope
"""

import argparse
import itertools
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from xml.sax.saxutils import escape

COLUMNS, ROWS = 160, 36
REPOSITORY = Path(__file__).resolve().parent.parent
# A cell in pixels. Most monospace fonts are 0.6 em wide.
WIDTH, HEIGHT, FONT_SIZE, BASELINE, MARGIN = 9, 18, 15, 13, 12
FONTS = "ui-monospace,Menlo,'DejaVu Sans Mono',Consolas,monospace"
PAPERS = {"dark": ("#16181d", "#d8dbe0"), "light": ("#ffffff", "#24292f")}
# Keys, and what the screen shows once they have taken effect.
STEPS = [("", "0x0000"), ("v", "[Live]"), ("Tab Tab @ d90 Enter", "Live at 0x0d90"), ("z", "q quit")]

# Fonts disagree on these characters, so they are drawn as shapes. A line leaves its cell up, down, left or right.
LINES = {"│": "ud", "─": "lr", "┌": "dr", "└": "ur", "├": "udr", "┼": "udlr", "╭": "dr", "╮": "dl", "╰": "ur", "╯": "ul"}
HEAVY_LINES = {"┃": "ud", "━": "lr", "┏": "dr"}
BARS, CHART = "▏▎▍▌▋▊▉█", "▁▂▃▄▅▆▇█"
# How much of a cell the ink covers.
SHADES, DIM = {"░": 0.25, "▒": 0.5, "▓": 0.75}, 0.5
OUTLINES = {
    "▸": "m2 6l5 3l-5 3z",
    "▾": "m1.5 7h6l-3 5z",
    "▶": "m1 4l7 5l-7 5z",
    "►": "m1 5.5l7 3.5l-7 3.5z",
    "▲": "m.5 13l4-8l4 8z",
    "■": "m1 5h7v8h-7z",
    "•": "m2.5 9a2 2 0 1 0 4 0a2 2 0 1 0-4 0z",
    "┊": "m4 1h1v4h-1zm0 6h1v4h-1zm0 6h1v4h-1z",
    "┈": "m0 8h2v1h-2zm4.5 0h2v1h-2z",
}


@dataclass(frozen=True)
class Pen:
    ink: str
    paper: str
    bold: bool = False
    inverted: bool = False
    dim: bool = False


def capture(program: Path, theme: str) -> str:
    """The screen, with the escape codes for its colours."""
    with tempfile.TemporaryDirectory() as home:
        environment = {"PATH": os.environ["PATH"], "HOME": home}

        def tmux(*arguments: str) -> str:
            command = ["tmux", "-u", "-f", os.devnull, "-S", f"{home}/socket", *arguments]
            return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout.decode()

        # A source that is newer than its listing gives no names, and a checkout's times are arbitrary.
        for name in ("sgemm.cu", "sgemm_spills.sass"):
            shutil.copyfile(REPOSITORY / "samples" / name, Path(home, name))
        explorer = [str(program.resolve()), "sgemm_spills.sass", "--source-root", ".", "--theme", theme]
        tmux("new-session", "-d", "-c", home, "-x", str(COLUMNS), "-y", str(ROWS), *explorer)
        try:
            for keys, awaited in STEPS:
                tmux("send-keys", *keys.split(" "))
                deadline = time.monotonic() + 30
                while awaited not in (screen := tmux("capture-pane", "-p")):
                    if time.monotonic() > deadline:
                        raise SystemExit(f"The explorer never showed {awaited!r}:\n{screen}")
                    time.sleep(0.05)
            return tmux("capture-pane", "-p", "-e", "-N")
        finally:
            tmux("kill-server")


def colour(index: int) -> str:
    """One of the 256, from the cube or the grey ramp."""
    cube = [(0, 95, 135, 175, 215, 255)[(index - 16) // place % 6] for place in (36, 6, 1)]
    return "#" + bytes([8 + 10 * (index - 232)] * 3 if index >= 232 else cube).hex()


def blend(pen: Pen, cover: float) -> str:
    pairs = zip(bytes.fromhex(pen.ink[1:]), bytes.fromhex(pen.paper[1:]))
    return "#" + bytes(round(ink * cover + paper * (1 - cover)) for ink, paper in pairs).hex()


def cells(screen: str, plain: Pen) -> list[list[tuple[str, Pen]]]:
    pen, rows = plain, []
    for line in screen.splitlines():
        row = []
        for codes, letter in re.findall(r"\x1b\[([0-9;]*)m|(.)", line):
            if letter:
                row.append((letter, replace(pen, ink=pen.paper, paper=pen.ink) if pen.inverted else pen))
                continue
            for code in re.findall(r"[34]8;5;\d+|\d+", codes or "0"):
                match code.split(";"):
                    case ["0"]:
                        pen = plain
                    case ["1" | "2" | "22" as weight]:
                        pen = replace(pen, bold=weight == "1", dim=weight == "2")
                    case ["7" | "27" as mode]:
                        pen = replace(pen, inverted=mode == "7")
                    case ["38", _, index]:
                        pen = replace(pen, ink=colour(int(index)))
                    case ["48", _, index]:
                        pen = replace(pen, paper=colour(int(index)))
                    case ["39"]:
                        pen = replace(pen, ink=plain.ink)
                    case ["49"]:
                        pen = replace(pen, paper=plain.paper)
        rows.append(row)
    return rows


def box(x: float, y: float, width: float, height: float) -> str:
    return f"M{x:g} {y:g}h{width:g}v{height:g}h{-width:g}z"


def shape(letter: str, x: int, y: int) -> str | None:
    """The outline of a character whose cell starts at `x`, `y`, unless it is left to the font."""
    if letter in SHADES:
        return box(x, y, WIDTH, HEIGHT)
    if letter in BARS:
        return box(x, y, WIDTH * (BARS.index(letter) + 1) / 8, HEIGHT)
    if letter in CHART:
        height = HEIGHT * (CHART.index(letter) + 1) / 8
        return box(x, y + HEIGHT - height, WIDTH, height)
    if sides := LINES.get(letter) or HEAVY_LINES.get(letter):
        weight = 3 if letter in HEAVY_LINES else 1
        left, top = (WIDTH - weight) // 2, (HEIGHT - weight) // 2
        arms = {
            "u": box(x + left, y, weight, top + weight),
            "d": box(x + left, y + top, weight, HEIGHT - top),
            "l": box(x, y + top, left + weight, weight),
            "r": box(x + left, y + top, WIDTH - left, weight),
        }
        return "".join(arms[side] for side in sides)
    return f"M{x} {y}{OUTLINES[letter]}" if letter in OUTLINES else None


def picture(screen: str, theme: str) -> str:
    paper, ink = PAPERS[theme]
    # One path for each colour, so that neighbouring cells join without a seam at any scale.
    papers: dict[str, str] = defaultdict(str)
    shapes: dict[str, str] = defaultdict(str)
    words: dict[tuple[str, bool], str] = defaultdict(str)
    for line, row in enumerate(cells(screen, Pen(ink, paper))):
        y, letters = MARGIN + line * HEIGHT, []
        for column, (letter, pen) in enumerate(row):
            x = MARGIN + column * WIDTH
            if pen.paper != paper:
                papers[pen.paper] += box(x, y, WIDTH, HEIGHT)
            if outline := shape(letter, x, y):
                shapes[blend(pen, SHADES.get(letter, DIM if pen.dim else 1))] += outline
            letters.append((x, letter, None if outline or letter == " " else (pen.ink, pen.bold)))
        # Each word is placed and stretched by itself, so that no font can make a line drift.
        for style, group in itertools.groupby(letters, key=lambda cell: cell[2]):
            if style:
                places, word, _ = zip(*group)
                stretch = f' textLength="{len(word) * WIDTH}"' if len(word) > 1 else ""
                words[style] += f'<text x="{places[0]}" y="{y + BASELINE}"{stretch}>{escape("".join(word))}</text>'
    width, height = COLUMNS * WIDTH + 2 * MARGIN, ROWS * HEIGHT + 2 * MARGIN
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}"'
        f' font-family="{FONTS}" font-size="{FONT_SIZE}" style="font-variant-ligatures:none">',
        "<title>sasscope's explorer on a kernel that spills</title>",
        f'<rect width="{width}" height="{height}" rx="8" fill="{paper}"/>',
        *(f'<path fill="{fill}" d="{path}"/>' for fill, path in [*papers.items(), *shapes.items()]),
        *(f'<g fill="{fill}" font-weight="{700 if bold else 400}">{text}</g>' for (fill, bold), text in words.items()),
        "</svg>\n",
    ])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path, help="a built sasscope")
    parser.add_argument("--theme", choices=list(PAPERS), default="dark")
    parser.add_argument("--output", type=Path, default=Path(__file__).with_name("explorer.svg"))
    arguments = parser.parse_args()
    svg = picture(capture(arguments.program, arguments.theme), arguments.theme)
    arguments.output.write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main()
