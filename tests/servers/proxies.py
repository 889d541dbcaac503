"""Loopback proxies in front of a real server. They add TLS or HTTP, and break links, but answer no statement."""

import base64
import socket
import socketserver
import ssl
import struct
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler


def certificate(folder):
    """Write a self-signed certificate for `localhost`, and return its path and a server's TLS context."""
    pem, key = folder / "localhost.pem", folder / "localhost.key"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run([*request.split(), "-out", pem, "-keyout", key], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, key)
    return pem, context


class Proxy(socketserver.ThreadingTCPServer):
    """Serves until its `with` block ends. `requests` holds what clients have sent."""

    daemon_threads = True

    def __init__(self, handler, target, tls):
        super().__init__(("127.0.0.1", 0), handler)
        self.target, self.tls, self.port = target, tls, self.server_address[1]
        self.requests, self.sockets = [], []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.cut()
        self.server_close()

    def finish_request(self, client, address):
        with suppress(OSError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client = self.tls.wrap_socket(client, server_side=True) if self.tls else client
            self.sockets.append(client)
            super().finish_request(client, address)

    def dial(self):
        self.sockets.append(server := socket.create_connection(self.target))
        return server

    def cut(self):
        while self.sockets:
            hang_up(self.sockets.pop())

    def count(self, text):
        return sum(text.encode() in request for request in self.requests)


class Relay(Proxy):
    """Passes bytes both ways, until told to misbehave."""

    def __init__(self, target, *, tls=None):
        super().__init__(_RelayHandler, target, tls)
        self.silent = False
        self._trigger, self._cuts = b"", 0

    def cut_after(self, text, *, times=1):
        """Deliver a request that holds the text, and hang up on the client instead of passing on the reply."""
        self._trigger, self._cuts = text.encode(), times

    def loses_reply_to(self, request):
        lost = self._cuts > 0 and self._trigger in request
        self._cuts -= lost
        return lost


class _RelayHandler(socketserver.BaseRequestHandler):
    def handle(self):
        relay, client, server = self.server, self.request, self.server.dial()
        doomed = threading.Event()

        def replies():
            with suppress(OSError):
                while (reply := server.recv(1 << 16)) and not doomed.is_set():
                    client.sendall(reply)
            hang_up(client)

        threading.Thread(target=replies, daemon=True).start()
        try:
            while request := client.recv(1 << 16):
                relay.requests.append(request)
                if relay.loses_reply_to(request):
                    doomed.set()
                if not relay.silent:
                    server.sendall(request)
        finally:
            hang_up(server)


class Gateway(Proxy):
    """HiveServer2's HTTP mode at one path. The real server behind it checks the password."""

    def __init__(self, target, *, path="/cliservice", tls=None):
        super().__init__(_GatewayHandler, target, tls)
        self.path, self.cookies, self.links = path, [], {}
        self.keep_alive = True


class _GatewayHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        gateway, message = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        gateway.requests.append(message)
        gateway.cookies.append(self.headers["Cookie"])
        if self.path != gateway.path:
            return self.send_error(404)
        login = base64.b64decode(self.headers["Authorization"].removeprefix("Basic "))
        if login not in gateway.links:
            gateway.links[login] = self._log_in(login)
        if not gateway.links[login]:
            return self.send_error(401)
        link, lock = gateway.links[login]
        with lock:
            link.sendall(struct.pack(">I", len(message)) + message)
            reply = _exactly(link, int.from_bytes(_exactly(link, 4)))
        self.send_response(200)
        self.send_header("Content-Length", len(reply))
        self.send_header("Set-Cookie", "route=a; Path=/; HttpOnly")
        self.send_header("Connection", "keep-alive" if gateway.keep_alive else "close")
        self.end_headers()
        return self.wfile.write(reply)

    def _log_in(self, login):
        link, plain = self.server.dial(), b"\0" + login.replace(b":", b"\0", 1)
        link.sendall(struct.pack(">BI5sBI", 1, 5, b"PLAIN", 2, len(plain)) + plain)
        status, _ = struct.unpack(">BI", _exactly(link, 5))
        return (link, threading.Lock()) if status == 5 else None

    def log_message(self, *_):
        """Keep requests out of the tests' output."""


def hang_up(link):
    with suppress(OSError):
        socket.socket.shutdown(link, socket.SHUT_RDWR)  # Beneath TLS, which another thread may be reading.
    link.close()


def _exactly(link, size):
    data = b""
    while len(data) < size:
        if not (chunk := link.recv(size - len(data))):
            raise ConnectionError("the server hung up")
        data += chunk
    return data
