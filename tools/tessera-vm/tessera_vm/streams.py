# SPDX-License-Identifier: MIT
"""Carry bytes between the guest's ports and our own descriptors."""

import os
import queue
import select
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

CHUNK = 1 << 16


def chunks(stream: socket.socket) -> Iterator[bytes]:
    with suppress(OSError):
        while data := stream.recv(CHUNK):
            yield data


def until_mark(source: Iterable[bytes], mark: bytes) -> Iterator[bytes]:
    """Yield what precedes the mark, holding back only bytes that could be its beginning.

    A port has no end of file, and QEMU drops what is still queued when the guest powers off.
    """
    held = b""
    for data in source:
        held += data
        if (end := held.find(mark)) >= 0:
            yield held[:end]
            return
        tail = range(max(0, len(held) - len(mark) + 1), len(held))
        safe = next((i for i in tail if mark.startswith(held[i:])), len(held))
        yield held[:safe]
        held = held[safe:]
    yield held


def lines(source: Iterable[bytes]) -> Iterator[str]:
    partial = b""
    for data in source:
        *whole, partial = (partial + data).split(b"\n")
        yield from (line.decode(errors="replace").rstrip("\r") for line in whole)
    if partial:
        yield partial.decode(errors="replace")


def read_ahead(source: Iterable[bytes]) -> Iterator[bytes]:
    """Drain the source however slow our reader is: QEMU drops what a console cannot take."""
    buffered: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()

    def drain() -> None:
        for data in source:
            buffered.put(data)
        buffered.put(None)

    in_background(drain)
    while (data := buffered.get()) is not None:
        yield data


def write_all(source: Iterable[bytes], fd: int) -> None:
    for data in source:
        while data:
            try:
                data = data[os.write(fd, data) :]
            except BlockingIOError:
                select.select([], [fd], [])


def send_all(fd: int, stream: socket.socket) -> None:
    """Send the descriptor's contents, then an end of file. One that cannot be read is empty."""
    with suppress(OSError):
        while select.select([fd], [], []) and (data := os.read(fd, CHUNK)):
            stream.sendall(data)
    with suppress(OSError):
        stream.shutdown(socket.SHUT_WR)


def in_background(work: Callable[[], None]) -> None:
    threading.Thread(target=work, daemon=True).start()
