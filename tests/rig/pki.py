"""A certificate authority, and what it issued, as PEM files and as stores written by keytool."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .support import tool

STORE_PASSWORD = "store-s3cret"


class Pki:
    """The files in `folder`, once `create` has run. Every store and the keys in it have STORE_PASSWORD.

    The broker's certificate names localhost and 127.0.0.1. The client's subject is CN=alice.
    """

    password = STORE_PASSWORD

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.ca, self.ca_key = folder / "ca.pem", folder / "ca.key"
        self.broker_cert, self.broker_key = folder / "broker.pem", folder / "broker.key"
        self.client_cert, self.client_key = folder / "alice.pem", folder / "alice.key"
        self.truststore_jks, self.truststore_p12 = folder / "truststore.jks", folder / "truststore.p12"
        self.keystore_jks, self.keystore_p12 = folder / "keystore.jks", folder / "keystore.p12"
        # Key, certificate and CA in one file: Java's key store of type PEM.
        self.keystore_pem, self.broker_keystore_pem = folder / "keystore.pem", folder / "broker-keystore.pem"

    def create(self) -> None:
        self.folder.mkdir(parents=True)
        request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", 30]
        tool(*request, "-subj", "/CN=kwire test CA", "-keyout", self.ca_key, "-out", self.ca)
        self._join(self.broker_keystore_pem, *self.issue("broker", self.folder, "DNS:localhost,IP:127.0.0.1"))
        self._join(self.keystore_pem, *self.issue("alice", self.folder))
        self._write_stores()

    def issue(self, name: str, folder: Path, names: str = "", days: int = 30) -> tuple[Path, Path]:
        """Writes a certificate for CN=`name` and its key into `folder`. `names` is a subjectAltName."""
        certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
        request = tool("openssl", "req", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}", "-keyout", key)
        extensions = folder / f"{name}.ext"
        extensions.write_text("basicConstraints=CA:FALSE\n" + (f"subjectAltName={names}\n" if names else ""))
        signer = ["-CA", self.ca, "-CAkey", self.ca_key, "-set_serial", secrets.randbits(63)]
        content = ["-days", days, "-extfile", extensions]
        tool("openssl", "x509", "-req", *signer, *content, "-out", certificate, stdin=request)
        return certificate, key

    def _join(self, target: Path, certificate: Path, key: Path) -> None:
        target.write_text(key.read_text() + certificate.read_text() + self.ca.read_text())

    def _write_stores(self) -> None:
        source = self.folder / "openssl.p12"
        export = ["-export", "-in", self.keystore_pem, "-name", "alice", "-passout", f"pass:{self.password}"]
        tool("openssl", "pkcs12", *export, "-out", source)
        trust = ["-importcert", "-alias", "ca", "-file", self.ca, "-storepass", self.password]
        copy = ["-importkeystore", "-srckeystore", source, "-srcstorepass", self.password]
        copy += ["-deststorepass", self.password]
        jobs = [
            [*trust, "-storetype", "JKS", "-keystore", self.truststore_jks],
            [*trust, "-storetype", "PKCS12", "-keystore", self.truststore_p12],
            [*copy, "-deststoretype", "JKS", "-destkeystore", self.keystore_jks],
            [*copy, "-deststoretype", "PKCS12", "-destkeystore", self.keystore_p12],
        ]
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda job: tool("keytool", "-J-XX:TieredStopAtLevel=1", *job, "-noprompt"), jobs))
