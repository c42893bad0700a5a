"""A token endpoint and an HTTP proxy, on loopback. PyJWT checks the assertions that clients sign."""

import base64
import contextlib
import json
import select
import socket
import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote_plus

import jwt

from .pki import Pki

CLIENT_ID, CLIENT_SECRET = "alice", "oidc-s3cret"
JWT_BEARER = "urn:ietf:params:oauth:grant-type:jwt-bearer"
ASSERTION_TYPE = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
ASSERTION_AUDIENCE = "https://issuer.test/token"


def basic(pair: str) -> str:
    return "Basic " + base64.b64encode(pair.encode()).decode()


class Quiet(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_: object) -> None:
        pass

    def reply(self, status: int, body: bytes = b"", *, chunked: bool = False) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        if chunked:
            self.send_header("Transfer-Encoding", "chunked")
            pieces = [body[at : at + 100] for at in range(0, len(body), 100)]
            body = b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in [*pieces, b""])
        else:
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Server(ThreadingHTTPServer):
    """Serves from the moment that `begin` is called until `close`."""

    def __init__(self, handler: type[Quiet]) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.port = self.server_address[1]

    def begin(self) -> None:
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, *_: object) -> None:
        """Clients hang up on purpose."""

    def close(self) -> None:
        self.shutdown()
        self.server_close()


@dataclass
class Request:
    """What a client sent. `header` and `claims` are those of its assertion, once that has passed."""

    form: dict[str, str]
    authorization: str | None
    header: dict[str, Any] = field(default_factory=dict)
    claims: dict[str, Any] = field(default_factory=dict)


class Oidc(Server):
    """`Oidc(secure.sign)` gives CLIENT_ID tokens at `url`; given a `pki`, over https. Change attributes at will.

    A refusal quotes the secret that it was sent, as careless servers do.
    """

    def __init__(self, sign: Callable[[str, float], str], pki: Pki | None = None, lifetime: float = 3600) -> None:
        super().__init__(TokenHandler)
        self.sign, self.lifetime = sign, lifetime
        self.secret = CLIENT_SECRET
        self.form_encoded = False  # Whether Basic credentials are, as RFC 6749 wants.
        self.assertion_key: tuple[str, bytes] | None = None  # An algorithm and a public key.
        self.chunked = False
        self.delay = 0.0
        self.replies: list[tuple[int, bytes]] = []  # Given first, whatever is asked.
        self.requests: list[Request] = []
        self.tokens: list[str] = []
        self.url = f"{'https' if pki else 'http'}://localhost:{self.port}/token"
        if pki:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(pki.broker_cert, pki.broker_key)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.begin()

    def answer(self, request: Request) -> tuple[int, bytes]:
        self.requests.append(request)
        time.sleep(self.delay)
        if self.replies:
            return self.replies.pop(0)
        try:
            subject = self._subject(request)
        except (ValueError, jwt.PyJWTError) as refusal:
            return 401, json.dumps({"error": "invalid_client", "error_description": str(refusal)}).encode()
        token = self.sign(subject, self.lifetime)
        self.tokens.append(token)
        return 200, json.dumps({"access_token": token, "token_type": "Bearer", "expires_in": self.lifetime}).encode()

    def _subject(self, request: Request) -> str:
        form = request.form
        if form.get("grant_type") == JWT_BEARER:
            return self._asserted(request, form.get("assertion", ""))
        if form.get("grant_type") != "client_credentials":
            raise ValueError("unknown grant")
        if form.get("client_assertion_type") == ASSERTION_TYPE:
            return self._asserted(request, form.get("client_assertion", ""))
        scheme, _, pair = (request.authorization or "").partition(" ")
        given = base64.b64decode(pair, validate=True).decode().split(":", 1)
        if self.form_encoded:
            given = [unquote_plus(part) for part in given]
        if (scheme, given) != ("Basic", [CLIENT_ID, self.secret]):
            raise ValueError(f"no such client as {':'.join(given)} in {request.authorization}")
        return CLIENT_ID

    def _asserted(self, request: Request, assertion: str) -> str:
        if request.authorization or not self.assertion_key:
            raise ValueError(f"did not expect {assertion}")
        algorithm, key = self.assertion_key
        request.claims = jwt.decode(
            assertion, key, [algorithm], audience=ASSERTION_AUDIENCE, options={"require": ["exp", "iat", "sub"]}
        )
        request.header = jwt.get_unverified_header(assertion)
        return str(request.claims["sub"])


class TokenHandler(Quiet):
    server: Oidc

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if not self.headers.get("Content-Type", "").startswith("application/x-www-form-urlencoded"):
            body = ""
        status, reply = self.server.answer(Request(dict(parse_qsl(body)), self.headers["Authorization"]))
        self.reply(status, reply, chunked=self.server.chunked)


class Proxy(Server):
    """Tunnels to `port` on loopback, whatever is asked for. It wants `login`, as "user:password", if there is one."""

    def __init__(self, port: int, login: str | None = None) -> None:
        super().__init__(ProxyHandler)
        self.to_port, self.login = port, login
        self.targets: list[str] = []
        self.address = f"127.0.0.1:{self.port}"
        self.begin()


class ProxyHandler(Quiet):
    server: Proxy

    def do_CONNECT(self) -> None:
        self.close_connection = True
        self.server.targets.append(self.path)
        if self.server.login and self.headers["Proxy-Authorization"] != basic(self.server.login):
            self.reply(407)
            return
        with socket.create_connection(("127.0.0.1", self.server.to_port)) as far, contextlib.suppress(OSError):
            self.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            other = {self.connection: far, far: self.connection}
            while True:
                source = select.select(list(other), [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                other[source].sendall(data)
