"""One real broker with a listener for every kind of security, and the settings that get a client in.

It takes a while to start. To keep one running between test runs, in the environment that scripts/test makes:

    PYTHONPATH=tests python -m rig.secure start FOLDER
    KWIRE_SECURE_DIR=FOLDER pytest tests/security
    PYTHONPATH=tests python -m rig.secure stop FOLDER
"""

import argparse
import base64
import json
import shutil
import time
from collections.abc import Mapping
from pathlib import Path

from .cluster import Cluster
from .kdc import REALM, Kdc
from .pki import Pki
from .support import free_port, kafka_script, tool

PLAIN_MODULE = "org.apache.kafka.common.security.plain.PlainLoginModule"
SCRAM_MODULE = "org.apache.kafka.common.security.scram.ScramLoginModule"
OAUTH_MODULE = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule"
KERBEROS_MODULE = "com.sun.security.auth.module.Krb5LoginModule"
OAUTH_HANDLER = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler"

SCRAMS = ("SCRAM-SHA-256", "SCRAM-SHA-512")
MECHANISMS = ("PLAIN", *SCRAMS, "OAUTHBEARER", "GSSAPI")

# Each listener's protocol and mechanisms. Tokens must be signed, except on UNSECURED.
LISTENERS = {
    "SSL": ("SSL", ()),
    "MUTUAL": ("SSL", ()),  # Demands a client certificate.
    "SASL_PLAINTEXT": ("SASL_PLAINTEXT", MECHANISMS),
    "SASL_SSL": ("SASL_SSL", MECHANISMS),
    "UNSECURED": ("SASL_PLAINTEXT", ("OAUTHBEARER",)),  # Demands SCOPE.
    "RENEWING": ("SASL_PLAINTEXT", MECHANISMS),  # Sessions last 3 s. It advertises a relay.
}

# alice, bob and $ConnectionString may do anything. guest may do what a test grants, and nobody gets no grant.
# All can use PLAIN, and all but the last both SCRAMs.
PASSWORDS = {
    "alice": "alice-s3cret",
    "bob": "bob-s3cret",
    "guest": "guest-s3cret",
    "nobody": "nobody-s3cret",
    "$ConnectionString": "Endpoint=sb://localhost/;SharedAccessKeyName=tests;SharedAccessKey=czNjcmV0+s3cret/0=",
}
SUPER_USERS = ("ANONYMOUS", "alice", "CN=alice", "bob", "$ConnectionString")

ISSUER, AUDIENCE, KEY_ID, SCOPE = "https://issuer.test", "kafka", "tests", "kafka"


def jaas(module: str, **options: object) -> str:
    """A JAAS entry."""
    pairs = (f"{name}={json.dumps(str(value), ensure_ascii=False)}" for name, value in options.items())
    return " ".join([module, "required", *pairs]) + ";"


def write_properties(path: Path, settings: Mapping[str, object]) -> Path:
    """Writes a file for Java, or for `kwire -F`."""

    def escaped(value: object) -> str:
        return json.dumps(str(value))[1:-1].replace('\\"', '"')

    path.write_text("".join(f"{name}={escaped(value)}\n" for name, value in settings.items()))
    return path


def password_login(mechanism: str, user: str = "alice", password: str | None = None, **more: object) -> dict[str, str]:
    """Java's settings for PLAIN or SCRAM. `more` goes into the JAAS entry."""
    module = PLAIN_MODULE if mechanism == "PLAIN" else SCRAM_MODULE
    entry = jaas(module, username=user, password=PASSWORDS[user] if password is None else password, **more)
    return {"sasl.mechanism": mechanism, "sasl.jaas.config": entry}


def token_login(url: str, **options: object) -> dict[str, str]:
    """Java's settings for OAUTHBEARER with a token endpoint, which may be a file. `options` go into the JAAS entry."""
    return {
        "sasl.mechanism": "OAUTHBEARER",
        "sasl.login.callback.handler.class": OAUTH_HANDLER,
        "sasl.oauthbearer.token.endpoint.url": url,
        "sasl.jaas.config": jaas(OAUTH_MODULE, **options),
    }


def kerberos_login(**options: object) -> dict[str, str]:
    """Java's settings for GSSAPI. `options` go into the JAAS entry."""
    entry = jaas(KERBEROS_MODULE, **options)
    return {"sasl.mechanism": "GSSAPI", "sasl.kerberos.service.name": "kafka", "sasl.jaas.config": entry}


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class Secure:
    """The broker in `folder`, with its `pki` and `kdc`. `bootstrap` is PLAINTEXT, where anything is allowed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.pki, self.kdc = Pki(folder / "pki"), Kdc(folder / "kdc")
        self.signing_key = folder / "issuer.key"
        self.cluster = Cluster(folder / "kafka", running=True)
        self.bootstrap = self.cluster.bootstrap
        self.relay_port = int((folder / "relay-port").read_text())

    def address(self, listener: str) -> str:
        """What a listener advertises. RENEWING answers only while its relay runs."""
        port = self.relay_port if listener == "RENEWING" else str(self.cluster.address(listener)).rpartition(":")[2]
        return f"localhost:{port}"

    def settings(self, listener: str) -> dict[str, str]:
        """Java's settings for reaching a listener: address, protocol, and JKS stores. Add a login with `|`."""
        protocol = LISTENERS[listener][0]
        settings = {"bootstrap.servers": self.address(listener), "security.protocol": protocol}
        stores = {"truststore": self.pki.truststore_jks} if protocol.endswith("SSL") else {}
        if listener == "MUTUAL":
            stores["keystore"] = self.pki.keystore_jks
        for kind, path in stores.items():
            settings |= {f"ssl.{kind}.location": str(path), f"ssl.{kind}.password": self.pki.password}
        return settings

    def sign(self, sub: str = "alice", lifetime: float = 3600, *, kid: str = KEY_ID, **claims: object) -> str:
        """An RS256 token that the broker accepts, unless `claims` (iss, aud, exp, ...) spoil it. None drops one."""
        now = time.time()
        usual = {"sub": sub, "iss": ISSUER, "aud": AUDIENCE, "iat": int(now), "exp": int(now + lifetime)}
        payload = {name: value for name, value in (usual | claims).items() if value is not None}
        parts = [{"alg": "RS256", "typ": "JWT", "kid": kid}, payload]
        text = ".".join(base64url(json.dumps(part).encode()) for part in parts)
        signature = tool("openssl", "dgst", "-sha256", "-sign", self.signing_key, stdin=text.encode())
        return f"{text}.{base64url(signature)}"


def write_key_set(folder: Path) -> Path:
    key, path = folder / "issuer.key", folder / "jwks.json"
    tool("openssl", "genrsa", "-out", key, 2048)
    modulus = bytes.fromhex(tool("openssl", "rsa", "-in", key, "-noout", "-modulus").decode().partition("=")[2])
    public = {"kty": "RSA", "use": "sig", "alg": "RS256", "kid": KEY_ID, "n": base64url(modulus), "e": "AQAB"}
    path.write_text(json.dumps({"keys": [public]}))
    return path


def mechanism_settings(listener: str, mechanism: str, kdc: Kdc) -> dict[str, object]:
    if listener == "UNSECURED":
        entry = jaas(OAUTH_MODULE, unsecuredLoginStringClaim_sub="broker", unsecuredValidatorRequiredScope=SCOPE)
        return {"sasl.jaas.config": entry}
    keys = {"keyTab": kdc.keytab("kafka"), "principal": f"kafka/localhost@{REALM}"}
    entries = {
        "PLAIN": jaas(PLAIN_MODULE, **{f"user_{user}": password for user, password in PASSWORDS.items()}),
        "OAUTHBEARER": jaas(OAUTH_MODULE),
        "GSSAPI": jaas(KERBEROS_MODULE, useKeyTab="true", storeKey="true", **keys),
    }
    settings: dict[str, object] = {"sasl.jaas.config": entries.get(mechanism, jaas(SCRAM_MODULE))}
    if mechanism == "OAUTHBEARER":
        settings["sasl.server.callback.handler.class"] = OAUTH_HANDLER.replace("Login", "Validator")
    if listener == "RENEWING":
        settings["connections.max.reauth.ms"] = 3000
    return settings


def broker_options(folder: Path, pki: Pki, kdc: Kdc, relay_port: int) -> list[str]:
    key_set = write_key_set(folder).as_uri()
    settings: dict[str, object] = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": pki.broker_keystore_pem,
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": pki.ca,
        "listener.name.mutual.ssl.client.auth": "required",
        "sasl.kerberos.service.name": "kafka",
        "sasl.oauthbearer.jwks.endpoint.url": key_set,
        "sasl.oauthbearer.expected.audience": AUDIENCE,
        "sasl.oauthbearer.expected.issuer": ISSUER,
        "delegation.token.secret.key": "for-tests",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": ";".join(f"User:{user}" for user in SUPER_USERS),
        "num.network.threads": 1,
    }
    options = [f"--jvm=-Djava.security.krb5.conf={kdc.config}"]
    options += [f"--jvm=-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={key_set}"]
    for listener, (protocol, mechanisms) in LISTENERS.items():
        advertised = f"localhost:{relay_port}" if listener == "RENEWING" else "localhost"
        options += [f"--listener={listener}={protocol}", f"--advertise={listener}={advertised}"]
        prefix = f"listener.name.{listener.lower()}"
        for mechanism in mechanisms:
            settings[f"{prefix}.sasl.enabled.mechanisms"] = ",".join(mechanisms)
            for name, value in mechanism_settings(listener, mechanism, kdc).items():
                settings[f"{prefix}.{mechanism.lower()}.{name}"] = value
    for user in filter(str.isalpha, PASSWORDS):
        options += [f"--format-arg=--add-scram={scram}=[name={user},password={PASSWORDS[user]}]" for scram in SCRAMS]
    return options + [f"--set={name}={value}" for name, value in settings.items()]


def start(folder: Path) -> None:
    """Starts the KDC and the broker, for `Secure(folder)`. Certificates that are there already are used."""
    pki, kdc, relay_port = Pki(folder / "pki"), Kdc(folder / "kdc"), free_port()
    if not pki.folder.exists():
        pki.create()
    (folder / "relay-port").write_text(f"{relay_port}\n")
    try:
        kdc.start()
        Cluster(folder / "kafka", *broker_options(folder, pki, kdc, relay_port))
    except BaseException:
        kdc.stop()
        raise


def stop(folder: Path) -> None:
    Kdc(folder / "kdc").stop()
    kafka_script("stop", "--dir", folder / "kafka")
    shutil.rmtree(folder / "kdc")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["start", "stop"])
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    (start if arguments.action == "start" else stop)(arguments.folder.resolve())
