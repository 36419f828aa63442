"""`claimgraph`, in a process that cannot look up a name, open a connection or start a program."""

import socket
import sys

from claimgraph.api.cli.main import main

OUTWARD = {
    *(f"socket.{call}" for call in ("connect", "sendto", "sendmsg", "getaddrinfo", "getnameinfo")),
    *("socket.gethostbyname", "socket.gethostbyaddr", "subprocess.Popen", "os.system", "os.exec"),
    "os.posix_spawn",
}


class Sealed(OSError):
    pass


def refuse(event, _):
    if event in OUTWARD:
        raise Sealed("this server is cut off from the network")


def require_sealed():
    with socket.create_server(("127.0.0.1", 0)) as own, socket.socket() as caller:
        for attempt in (
            lambda: caller.connect(own.getsockname()),
            lambda: socket.getaddrinfo(*own.getsockname()),
        ):
            try:
                attempt()
            except Sealed:
                continue
            sys.exit("The seal does not hold.")


if __name__ == "__main__":
    sys.addaudithook(refuse)
    require_sealed()
    main()
