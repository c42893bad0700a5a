"""Stand-ins for the clouds' identity services, on loopback. Others' libraries check what they are sent."""

import base64
import json
import secrets
import ssl
import threading
import time
from dataclasses import dataclass
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from unittest import mock
from urllib.parse import parse_qsl, urlsplit

import jwt
from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

# Every secret holds this, so one search of the output finds any leak.
SECRET = "s3cret"
GOOGLE_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
ROBOT, PERSON = "robot@project.iam.gserviceaccount.com", "person@example.test"
WEB_TOKEN, CONTAINER_TOKEN, CLIENT_SECRET = f"web.{SECRET}", f"container-{SECRET}", f"a+b&{SECRET}"
WORKSPACE_TOKEN, REFRESH_TOKEN = f"dapi-{SECRET}", f"1//{SECRET}"

SIGNING = threading.Lock()


def signing_at(stamp: str) -> Any:
    """Makes botocore sign as of an X-Amz-Date, which must be about now. Hold SIGNING."""
    moment = datetime.strptime(stamp, "%Y%m%dT%H%M%SZ")
    assert abs(moment.replace(tzinfo=timezone.utc).timestamp() - time.time()) < 300, "Signature expired"
    return mock.patch("botocore.auth.get_current_datetime", return_value=moment)


def query_of(url: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(url).query))


@dataclass
class Request:
    method: str
    url: str
    headers: Any
    body: bytes

    @property
    def path(self) -> str:
        return urlsplit(self.url).path

    @property
    def fields(self) -> dict[str, str]:
        return query_of(self.url) | dict(parse_qsl(self.body.decode()))


class Cloud:
    """All the services at `url`, and again over TLS at `tls_url`. A failed assertion is an HTTP 403.

    `requests` lists what came. `replies` maps a path to (status, body) pairs that are sent first; None is silence.
    """

    def __init__(self, tls: ssl.SSLContext) -> None:
        self.requests: list[Request] = []
        self.replies: dict[str, list[tuple[int, str] | None]] = {}
        self.on_machine = False  # Whether the metadata services have an identity to give.
        self.google_key: Any = None  # The public key of ROBOT.
        self.keys: dict[str, tuple[str, Credentials]] = {}  # By key id: whose they are.
        self.tokens: dict[str, str] = {}  # Likewise.
        self._closed = threading.Event()
        self._servers = [self._serve("http", None), self._serve("https", tls)]
        self.url = f"http://127.0.0.1:{self._servers[0].server_port}"
        self.tls_url = f"https://localhost:{self._servers[1].server_port}"

    def _serve(self, scheme: str, tls: ssl.SSLContext | None) -> ThreadingHTTPServer:
        cloud = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                url = f"{scheme}://{self.headers['Host']}{self.path}"
                if reply := cloud._answer(Request(self.command, url, self.headers, body)):
                    self.send_response(reply[0])
                    self.send_header("Content-Length", str(len(reply[1].encode())))
                    self.end_headers()
                    self.wfile.write(reply[1].encode())
                else:
                    cloud._closed.wait()

            do_GET = do_POST = do_PUT = answer

            def log_message(self, *_: Any) -> None:
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return server

    def close(self) -> None:
        self._closed.set()
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def overrides(self) -> dict[str, str]:
        """The variables that turn every default address to this one. Google's token_uri is in its files."""
        names = ["AWS_ENDPOINT_URL", "AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_CONTAINER_SERVICE_ENDPOINT"]
        names += ["AZURE_AUTHORITY_HOST", "AZURE_POD_IDENTITY_AUTHORITY_HOST"]
        return dict.fromkeys(names, self.url) | {
            "AWS_ENDPOINT_URL_STS": f"{self.url}/sts",
            "GCE_METADATA_HOST": self.url.removeprefix("http://"),
            "DATABRICKS_HOST": self.tls_url.removeprefix("https://") + "/?o=1",
        }

    def _answer(self, request: Request) -> tuple[int, str] | None:
        self.requests.append(request)
        if self.replies.get(request.path):
            return self.replies[request.path].pop(0)
        services = {"sts": self._sts, "": self._sts, "latest": self._imds, "container": self._container}
        services |= {"tenant": self._entra, "metadata": self._azure_imds, "token": self._google}
        services |= {"computeMetadata": self._google_metadata, "oidc": self._workspace_login, "api": self._catalog}
        try:
            reply = services[request.path.split("/")[1]](request)
        except (AssertionError, KeyError, jwt.PyJWTError) as refusal:
            if "Action" in request.fields:
                return 403, f"<ErrorResponse><Code>AccessDenied</Code><Message>{refusal}</Message></ErrorResponse>"
            return 403, json.dumps({"error": "refused", "error_description": str(refusal)})
        return 200, reply if isinstance(reply, str) else json.dumps(reply)

    # AWS

    def new_keys(self, who: str, temporary: bool = True) -> Credentials:
        token = f"a+b/{SECRET}{secrets.token_hex(400)}=" if temporary else None
        keys = Credentials(f"AKIA{len(self.keys)}", f"{SECRET}/{secrets.token_hex(16)}", token)
        self.keys[keys.access_key] = who, keys
        return keys

    def signer_of(self, method: str, url: str, query: dict[str, str], service: str) -> tuple[str, str]:
        """Whose keys signed, and for which region, if botocore makes the very same query."""
        key_id, _, region, *_ = query["X-Amz-Credential"].split("/")
        who, keys = self.keys[key_id]
        own = {name: value for name, value in query.items() if not name.startswith("X-Amz-")}
        request = AWSRequest(method, url, params=own)
        with SIGNING, signing_at(query["X-Amz-Date"]):
            SigV4QueryAuth(keys, service, region, expires=900).add_auth(request)
        assert query_of(request.url) == query, "SignatureDoesNotMatch"
        return who, region

    def _lease(self, who: str, token_name: str = "Token") -> dict[str, str]:
        keys = self.new_keys(who)
        end = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 3600))
        pair = {"AccessKeyId": keys.access_key, "SecretAccessKey": keys.secret_key}
        return pair | {token_name: keys.token, "Expiration": end}

    def _sts(self, request: Request) -> str:
        """A role's identity is "CALLER>ROLE". The role "locked" trusts nobody."""
        fields = request.fields
        assert fields["Version"] == "2011-06-15"
        if fields["Action"] == "AssumeRoleWithWebIdentity":
            assert fields["WebIdentityToken"] == WEB_TOKEN, "InvalidIdentityToken"
            caller = "web"
        else:
            caller, _ = self.signer_of(request.method, request.url.partition("?")[0], fields, "sts")
        if fields["Action"] == "GetCallerIdentity":
            return f"<Result><Arn>arn:aws:iam::1:user/{caller}</Arn></Result>"
        role = fields["RoleArn"].removeprefix("arn:aws:iam::1:role/")
        assert role != "locked" and fields["RoleSessionName"], f"{caller} is not authorized to assume it"
        lease = self._lease(f"{caller}>{role}", "SessionToken")
        return "<Credentials>\n{}</Credentials>".format("".join(f"<{n}>{v}</{n}>\n" for n, v in lease.items()))

    def _imds(self, request: Request) -> object:
        assert self.on_machine, "no instance here"
        if request.path == "/latest/api/token":
            assert request.method == "PUT" and int(request.headers["X-aws-ec2-metadata-token-ttl-seconds"]) > 0
            return f"imds-{SECRET}"
        assert request.headers["X-aws-ec2-metadata-token"] == f"imds-{SECRET}"
        role = request.path.removeprefix("/latest/meta-data/iam/security-credentials/")
        assert role in ("", "worker")
        return self._lease("instance") if role else "worker\n"

    def _container(self, request: Request) -> object:
        assert request.headers["Authorization"] == CONTAINER_TOKEN, "wrong authorization"
        return self._lease("container")

    # Tokens

    def _grant(self, who: str) -> dict[str, object]:
        token = f"{SECRET}{secrets.token_hex(16)}"
        self.tokens[token] = who
        return {"access_token": token, "expires_in": 3600}

    def _entra(self, request: Request) -> object:
        fields = request.fields
        assert (request.path, fields["grant_type"]) == ("/tenant/oauth2/v2.0/token", "client_credentials")
        if "client_assertion" in fields:
            assert fields["client_assertion_type"] == "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
            assert fields["client_assertion"] == WEB_TOKEN
        else:
            assert fields["client_secret"] == CLIENT_SECRET, f"AADSTS7000215: {fields['client_secret']} is invalid"
        return self._grant(f"{fields['client_id']} {fields['scope']}")

    def _azure_imds(self, request: Request) -> object:
        assert self.on_machine, "Identity not found"
        assert request.headers["Metadata"] == "true" and request.fields["api-version"]
        who = f"{request.fields.get('client_id', 'machine')} {request.fields['resource']}"
        return self._grant(who) | {"expires_in": "3600"}

    def _google(self, request: Request) -> object:
        fields = request.fields
        if fields["grant_type"] == "refresh_token":
            assert (fields["client_secret"], fields["refresh_token"]) == (CLIENT_SECRET, REFRESH_TOKEN)
            return self._grant(PERSON) | {"id_token": jwt.encode({"email": PERSON}, "k" * 32)}
        assert fields["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
        required: Any = {"require": ["iat", "exp"]}
        claims = jwt.decode(fields["assertion"], self.google_key, ["RS256"], required, audience=request.url)
        assert (claims["iss"], claims["scope"]) == (ROBOT, GOOGLE_SCOPE)
        return self._grant(ROBOT)

    def _google_metadata(self, request: Request) -> object:
        assert self.on_machine and request.headers["Metadata-Flavor"] == "Google"
        leaf = request.path.removeprefix("/computeMetadata/v1/instance/service-accounts/default/")
        return {"email": ROBOT, "token": self._grant(ROBOT)}[leaf]

    # Databricks

    def _workspace_login(self, request: Request) -> object:
        assert request.fields == {"grant_type": "client_credentials", "scope": "all-apis"}
        assert request.headers["Authorization"] == "Basic " + base64.b64encode(f"app:{CLIENT_SECRET}".encode()).decode()
        return {"access_token": WORKSPACE_TOKEN, "expires_in": 3600}

    def _catalog(self, request: Request) -> object:
        """It has the credentials "aws", "azure" and "google"."""
        assert request.headers["Authorization"] == f"Bearer {WORKSPACE_TOKEN}", "Invalid access token"
        if request.path == "/api/2.1/unity-catalog/credentials/google":
            return {"databricks_gcp_service_account": {"email": ROBOT}}
        assert (request.method, request.path) == ("POST", "/api/2.1/unity-catalog/temporary-service-credentials")
        asked = json.loads(request.body)
        name, reply = asked.pop("credential_name"), {"expiration_time": int(time.time() + 3600) * 1000}
        if name == "azure":
            (scope,) = asked["azure_options"]["resources"]
            return reply | {"azure_aad": {"aad_token": self._grant(f"catalog {scope}")["access_token"]}}
        if name == "google":
            assert asked == {"gcp_options": {"scopes": [GOOGLE_SCOPE]}}
            return reply | {"gcp_oauth_token": {"oauth_token": self._grant(ROBOT)["access_token"]}}
        assert name == "aws" and not asked, f"{name} does not exist"
        keys = self.new_keys("catalog")
        fields = {"access_key_id": keys.access_key, "secret_access_key": keys.secret_key, "session_token": keys.token}
        return reply | {"aws_temp_credentials": fields}
