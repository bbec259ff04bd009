"""Runs the explorer in a pseudo-terminal, reads its screen and times its frames."""

import contextlib
import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time
from collections.abc import Callable
from pathlib import Path

from process import Command

COLUMNS, ROWS = 200, 60
# Only a failing run waits this many seconds.
PATIENCE = 60
# Each frame ends by hiding the cursor, or by showing and placing it.
FRAME_END = re.compile(rb"\x1b\[\?25l|\x1b\[\?25h\x1b\[\d+;\d+H")
PIECE = re.compile(r"\x1b\[([0-9;?]*)([a-zA-Z])|([^\x1b]+)")


class Explorer:
    def __init__(self, command: Command) -> None:
        self.terminal, device = os.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
        self.cells = [[" "] * COLUMNS for _ in range(ROWS)]
        self.unread = b""
        self.started = time.perf_counter()
        # When the latest frame arrived, before any time was spent on reading it.
        self.drawn = self.started
        self.child = subprocess.Popen(
            command,
            stdin=device,
            stdout=device,
            stderr=device,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(device)

    def __enter__(self) -> "Explorer":
        return self

    def __exit__(self, *_: object) -> None:
        self.child.terminate()
        os.close(self.terminal)
        self.child.wait()

    def text(self) -> str:
        return "\n".join("".join(row) for row in self.cells)

    def next_frame(self, patience: float = PATIENCE) -> bool:
        while not (end := FRAME_END.search(self.unread)):
            if not select.select([self.terminal], [], [], patience)[0]:
                return False
            self.unread += os.read(self.terminal, 1 << 18)
            self.drawn = time.perf_counter()
        frame, self.unread = self.unread[: end.end()], self.unread[end.end() :]
        row = column = 0
        for arguments, code, text in PIECE.findall(frame.decode()):
            if code == "H":
                row, column = (int(number) - 1 for number in arguments.split(";"))
            self.cells[row][column : column + len(text)] = text
            column += len(text)
        return True

    def wait_until(self, is_done: Callable[[str], object]) -> float:
        """Returns when the first frame that satisfies `is_done` arrived."""
        deadline = time.perf_counter() + PATIENCE
        while not is_done(self.text()):
            if not self.next_frame() or self.drawn > deadline:
                raise SystemExit(f"The explorer never reached the expected state. Its screen is:\n{self.text()}")
        return self.drawn

    def settle(self, quiet: float = 0.1) -> None:
        """Waits until the explorer has drawn nothing and done next to nothing for `quiet` seconds."""
        while True:
            before = self.cpu_seconds()
            if not self.next_frame(quiet) and abs(self.cpu_seconds() - before) < quiet / 20:
                return

    def press(self, key: str) -> float:
        """Returns the seconds until the next frame."""
        # A frame from background work that the last key started must not pass for this key's.
        self.settle(quiet=0.01)
        start = time.perf_counter()
        os.write(self.terminal, key.encode())
        if not self.next_frame():
            raise SystemExit(f"The explorer drew nothing for {key!r}. Its screen is:\n{self.text()}")
        return self.drawn - start

    def press_until(self, key: str, is_done: Callable[[str], object]) -> float:
        """Returns the seconds until the key's effect shows, for when background work draws frames too."""
        start = time.perf_counter()
        os.write(self.terminal, key.encode())
        return self.wait_until(is_done) - start

    def cpu_seconds(self) -> float:
        """Of the threads that are alive now."""
        nanoseconds = 0
        for thread in Path(f"/proc/{self.child.pid}/task").iterdir():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                nanoseconds += int((thread / "schedstat").read_text().split()[0])
        return nanoseconds / 1e9

    def megabytes(self) -> float:
        status = Path(f"/proc/{self.child.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
