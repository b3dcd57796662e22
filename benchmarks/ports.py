"""Ports for the servers that tests and benchmarks start."""

import socket


def free_port() -> int:
    """A loopback port that the system will give to no one else for about a minute.

    Closing a connection from the server's side leaves the port in TIME_WAIT. A server that sets SO_REUSEADDR, as all
    of ours do, can still listen on it, but a test that runs in parallel is not handed the same port meanwhile.
    """
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        return int(listener.getsockname()[1])
