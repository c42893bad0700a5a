"""An MIT Kerberos KDC on loopback, which uses no file outside its folder."""

import contextlib
import os
import signal
from pathlib import Path

from .support import free_port, tool, wait_until

REALM = "KWIRE.TEST"

CLIENT_PROFILE = """\
[libdefaults]
default_realm = {realm}
default_ccache_name = FILE:{folder}/no-tickets
default_client_keytab_name = FILE:{folder}/no-keytab
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
rdns = false
[realms]
{realm} = {{
    kdc = 127.0.0.1:{port}
}}
"""

SERVER_PROFILE = """\
[kdcdefaults]
kdc_listen = 127.0.0.1:{port}
kdc_tcp_listen = 127.0.0.1:{port}
[realms]
{realm} = {{
    database_name = {folder}/principals
    key_stash_file = {folder}/stash
}}
[logging]
default = FILE:{folder}/log
"""


class Kdc:
    """Knows kafka/localhost, alice, bob and nobody. Each has a `keytab`, the first under "kafka"."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.config = folder / "krb5.conf"
        self.env = {"KRB5_CONFIG": str(self.config)}  # All that a client needs.
        self._profile, self._pid = folder / "kdc.conf", folder / "pid"

    def start(self) -> None:
        self.folder.mkdir(parents=True)
        values = {"realm": REALM, "folder": self.folder, "port": free_port()}
        self.config.write_text(CLIENT_PROFILE.format(**values))
        self._profile.write_text(SERVER_PROFILE.format(**values))
        self._run("kdb5_util", "create", "-s", "-P", "master")
        for principal in ("kafka/localhost", "alice", "bob", "nobody"):
            self.add(principal, self.keytab(principal.partition("/")[0]))
        self._run("krb5kdc", "-P", self._pid)  # It listens before it forks.
        wait_until(lambda: self._pid.exists() and self._pid.read_text(), "the KDC's process id")

    def stop(self) -> None:
        with contextlib.suppress(OSError):
            pid = int(self._pid.read_text())
            if bytes(self._pid) in Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0"):  # Ids are reused.
                os.kill(pid, signal.SIGKILL)

    def keytab(self, name: str) -> Path:
        return self.folder / f"{name}.keytab"

    def add(self, principal: str, keytab: Path, options: str = "") -> None:
        """Makes a principal, with `options` for kadmin's addprinc, and writes its keys."""
        self.admin(f"addprinc -randkey {options} {principal}")
        self.admin(f"ktadd -k {keytab} {principal}")

    def admin(self, query: str) -> None:
        self._run("kadmin.local", "-p", "admin", *query.split())

    def kinit(self, name: str, cache: Path, lifetime: str = "1h") -> Path:
        """Puts a ticket for that user in the file `cache`."""
        self._run("kinit", "-k", "-t", self.keytab(name), "-c", f"FILE:{cache}", "-l", lifetime, name)
        return cache

    def _run(self, *command: object) -> None:
        path = f"{os.environ['PATH']}:/usr/sbin"
        tool(*command, env=self.env | {"KRB5_KDC_PROFILE": str(self._profile), "PATH": path})
