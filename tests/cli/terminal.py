"""Running the program on a pseudo-terminal."""

import contextlib
import fcntl
import os
import struct
import subprocess
import termios


def start_on_terminal(laptime, *arguments, rows=50, columns=100, environment=None, **options):
    controller, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
    child = subprocess.Popen(
        [laptime.program, *arguments],
        cwd=laptime.folder,
        stdout=terminal,
        stderr=terminal,
        env={"TERM": "xterm", "PATH": os.environ["PATH"]} | (environment or {}),
        **options,
    )
    os.close(terminal)
    return child, controller


def read_screen(child, controller):
    chunks = []
    with contextlib.suppress(OSError):  # the end of a terminal is EIO
        while chunk := os.read(controller, 65536):
            chunks.append(chunk)
    os.close(controller)
    child.wait(timeout=60)
    return b"".join(chunks).decode().replace("\r\n", "\n")


def on_terminal(laptime, *arguments, **options):
    return read_screen(*start_on_terminal(laptime, *arguments, **options))
