"""python namespace.py CHANNEL PORT PROGRAM [ARGUMENT]...

Runs first in a new network namespace. It brings loopback up, listens there, hands the socket out over the file
descriptor CHANNEL, and becomes the program. So the program reaches the harness, and nothing else.
"""

import fcntl
import os
import signal
import socket
import struct
import sys

_SIOCSIFFLAGS = 0x8914
_IFF_UP = 1


def main() -> None:
    descriptor, port, *command = sys.argv[1:]
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    with socket.socket(fileno=int(descriptor)) as channel, socket.create_server(("127.0.0.1", int(port))) as listener:
        socket.send_fds(channel, [b"!"], [listener.fileno()])
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
    try:
        os.execv(command[0], command)
    except OSError as error:
        sys.exit(f"{command[0]}: {error.strerror}")


if __name__ == "__main__":
    main()
