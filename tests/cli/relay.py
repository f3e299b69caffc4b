"""An HTTP/2 relay in front of a real gRPC server, for faults that gRPC itself will not commit."""

import contextlib
import socket
import threading

PREFACE_BYTES, HEADERS, RST_STREAM, REFUSED_STREAM = 24, 1, 3, 7


def frames(reader):
    while len(head := reader.read(9)) == 9:
        yield head + reader.read(int.from_bytes(head[:3], "big"))


def carry(client, port, decide):
    lock, actions = threading.Lock(), {}

    def answer(frame):
        with lock:
            client.sendall(frame)

    def carry_back(server):
        with contextlib.suppress(OSError):
            for frame in frames(server.makefile("rb")):
                if "silence" not in actions.values():
                    answer(frame)

    with contextlib.suppress(OSError), client, socket.create_connection(("127.0.0.1", port)) as server:
        threading.Thread(target=carry_back, args=(server,), daemon=True).start()
        reader = client.makefile("rb")
        server.sendall(reader.read(PREFACE_BYTES))
        for frame in frames(reader):
            stream = frame[5:9]
            if frame[3] == HEADERS:
                actions[stream] = decide()
                if actions[stream] == "refuse":
                    answer(bytes([0, 0, 4, RST_STREAM, 0]) + stream + REFUSED_STREAM.to_bytes(4, "big"))
            if not actions.get(stream) and "silence" not in actions.values():
                server.sendall(frame)


@contextlib.contextmanager
def relay(arguments, decide):
    """`decide` gives "refuse", "silence" or None for each call. `arguments` ends with the address."""

    def accept(listener):
        with contextlib.suppress(OSError):
            while True:
                work = listener.accept()[0], int(arguments[-1].split(":")[1]), decide
                threading.Thread(target=carry, args=work, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, args=(listener,), daemon=True).start()
        yield [*arguments[:-1], f"127.0.0.1:{listener.getsockname()[1]}"]
        listener.shutdown(socket.SHUT_RDWR)
