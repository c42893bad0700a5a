"""A front that takes the clouds' logins, which Apache Kafka lacks, and relays the rest to a plaintext listener."""

import base64
import contextlib
import json
import socket
import ssl
import struct
import threading
import time
from typing import Any
from unittest import mock

import jwt
from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
from botocore.credentials import CredentialProvider

from .cloud import SIGNING, Cloud, query_of, signing_at

HANDSHAKE, API_VERSIONS, AUTHENTICATE, AUTHENTICATION_FAILED = 17, 18, 36, 58
QUERY_NAMES = "Algorithm Credential Date Expires Security-Token SignedHeaders Signature"


def receive(stream: Any) -> bytes:
    size = stream.read(4)
    if len(size) < 4:
        raise EOFError
    return bytes(stream.read(int.from_bytes(size, "big")))


def send(to: socket.socket, frame: bytes) -> None:
    to.sendall(struct.pack(">i", len(frame)) + frame)


def decode(text: str) -> str:
    assert "=" not in text, "padded base64url"
    return base64.urlsafe_b64decode(text + "==").decode()


def compact(data: bytes) -> bytes:
    assert len(data) < 127
    return bytes([len(data) + 1]) + data


class Front:
    """`logins` lists (mechanism, identity) for each that passed, and `times` when each attempt came.

    Each of `refusals` answers one attempt. `welcome` is the answer to a good AWS_MSK_IAM login.
    """

    def __init__(self, cloud: Cloud, broker: str, tls: ssl.SSLContext) -> None:
        self.logins: list[tuple[str, str]] = []
        self.times: list[float] = []
        self.refusals: list[str] = []
        self.welcome = b'{"version":"2020_10_22","request-id":"1"}'
        self._cloud, self._tls = cloud, tls
        self._host, _, port = broker.rpartition(":")
        self._port = int(port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.address = f"localhost:{self.port}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=self._listener.accept()[:1], daemon=True).start()

    def _serve(self, raw: socket.socket) -> None:
        raw.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with (
            contextlib.suppress(OSError, EOFError),
            self._tls.wrap_socket(raw, server_side=True) as client,
            socket.create_connection((self._host, self._port)) as broker,
            client.makefile("rb") as requests,
            broker.makefile("rb") as replies,
        ):
            mechanism, admitted = "", False
            own, real = (self._host.encode() + struct.pack(">i", port) for port in (self.port, self._port))
            while True:
                frame = receive(requests)
                key, version, _, id_size = struct.unpack(">hhih", frame[:10])
                body = frame[10 + max(id_size, 0) :]
                if key == HANDSHAKE:
                    mechanism = body[2:].decode()
                    send(client, frame[4:8] + struct.pack(">hi", 0, 1) + body)
                elif key == AUTHENTICATE:
                    admitted, reply = self._authenticate(mechanism, version, body)
                    send(client, frame[4:8] + reply)
                elif admitted or key == API_VERSIONS:
                    send(broker, frame)
                    send(client, receive(replies).replace(real, own))
                else:
                    return

    def _authenticate(self, mechanism: str, version: int, body: bytes) -> tuple[bool, bytes]:
        self.times.append(time.monotonic())
        message = body[4:]
        if version >= 2:  # It follows the header's tags and a varint, and precedes the body's tags.
            message = body[next(i for i in range(1, 5) if body[i] < 0x80) + 1 : -1]
        code, reason, answer = 0, b"", self.welcome if mechanism == "AWS_MSK_IAM" else b""
        try:
            assert not self.refusals, self.refusals.pop(0)
            who = self._check_iam(message) if mechanism == "AWS_MSK_IAM" else self._check_bearer(message)
            self.logins.append((mechanism, who))
        except (AssertionError, KeyError, ValueError) as refusal:
            code, reason, answer = AUTHENTICATION_FAILED, str(refusal).encode()[:120], b""
        if version >= 2:
            return not code, struct.pack(">bh", 0, code) + compact(reason) + compact(answer) + bytes(9)
        text = struct.pack(">hh", code, len(reason)) + reason
        return not code, text + struct.pack(">i", len(answer)) + answer + bytes(8 * version)

    def _check_iam(self, message: bytes) -> str:
        fields = json.loads(message)
        assert fields.pop("version") == "2020_10_22" and fields.pop("user-agent")
        host = fields.pop("host")
        assert host in ("localhost", self._host), "Hostname verification failed"
        names = {name.lower(): name for name in ["Action", *(f"X-Amz-{name}" for name in QUERY_NAMES.split())]}
        query = {names[name]: value for name, value in fields.items()}
        assert query["Action"] == "kafka-cluster:Connect"
        return " ".join(self._cloud.signer_of("GET", f"https://{host}/", query, "kafka-cluster"))

    def _check_bearer(self, message: bytes) -> str:
        token = message.decode().removeprefix("n,,\1auth=Bearer ").removesuffix("\1\1")
        if token in self._cloud.tokens:
            return self._cloud.tokens[token]
        return self._check_google(token) if "." in token else self._check_msk_token(token)

    def _check_google(self, token: str) -> str:
        assert jwt.get_unverified_header(token) == {"typ": "JWT", "alg": "GOOG_OAUTH2_TOKEN"}
        claims = jwt.decode(token, options={"verify_signature": False})
        assert abs(claims["iat"] - time.time()) < 60 and abs(claims["exp"] - claims["iat"] - 3600) < 60
        who = self._cloud.tokens[decode(token.split(".")[2])]
        assert claims["sub"] == who, "the subject is not the token's owner"
        return f"google {who}"

    def _check_msk_token(self, token: str) -> str:
        """AWS's own signer must make the same URL, but for its user agent."""
        url = decode(token)
        key_id, _, region, *_ = query_of(url)["X-Amz-Credential"].split("/")
        who, keys = self._cloud.keys[key_id]
        provider = mock.Mock(CredentialProvider, load=lambda: keys)
        with SIGNING, signing_at(query_of(url)["X-Amz-Date"]):
            theirs = decode(MSKAuthTokenProvider.generate_auth_token_from_credentials_provider(region, provider)[0])
        agent = {"User-Agent": query_of(url)["User-Agent"]}
        assert (url.partition("?")[0], query_of(url)) == (theirs.partition("?")[0], query_of(theirs) | agent)
        return f"{who} {region}"
