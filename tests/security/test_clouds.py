"""The clouds' logins, through the command, against loopback mocks. Nothing here reaches a cloud."""

import json
import os
import re
import ssl
from contextlib import closing
from urllib.parse import quote

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from rig import Record
from rig.cloud import (
    CLIENT_SECRET,
    CONTAINER_TOKEN,
    GOOGLE_SCOPE,
    PERSON,
    REFRESH_TOKEN,
    ROBOT,
    SECRET,
    WEB_TOKEN,
    WORKSPACE_TOKEN,
    Cloud,
)
from rig.cloud_front import Front
from rig.secure import OAUTH_MODULE, PASSWORDS, PLAIN_MODULE, jaas
from rig.support import TOP

CONFIG, AUTH = 2, 4
MSK, ROLE = "software.amazon.msk.auth.iam.", "arn:aws:iam::1:role/"


def iam(**options):
    return {
        "sasl.mechanism": "AWS_MSK_IAM",
        "sasl.jaas.config": jaas(f"shadedmskiam.{MSK}IAMLoginModule", **options),
        "sasl.client.callback.handler.class": f"shadedmskiam.{MSK}IAMClientCallbackHandler",
    }


def bearer(handler, **options):
    entry = jaas(OAUTH_MODULE, **options)
    return {"sasl.mechanism": "OAUTHBEARER", "sasl.jaas.config": entry, "sasl.login.callback.handler.class": handler}


AZURE = bearer("com.azure.spring.cloud.service.implementation.kafka.KafkaOAuth2AuthenticateCallbackHandler")
GOOGLE = bearer("com.google.cloud.hosted.kafka.auth.GcpLoginCallbackHandler")
EACH_MSK_LOGIN = pytest.mark.parametrize(
    "login", [iam(), bearer(f"{MSK}IAMOAuthBearerLoginCallbackHandler")], ids=["iam", "token"]
)


@pytest.fixture(scope="module")
def server_tls(pki):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pki.broker_cert, pki.broker_key)
    return context


@pytest.fixture(autouse=True)
def cloud(server_tls, monkeypatch, tmp_path):
    """The mocks, and an environment that has no identity of its own and no way to a real address."""
    for name in list(os.environ):
        clouds = ("AWS_", "AZURE_", "GOOGLE_", "GCE_", "CLOUDSDK_", "DATABRICKS_", "KWIRE_CONFIG", "XDG_CONFIG")
        if name.startswith(clouds) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    with closing(Cloud(server_tls)) as mocks:
        for name, value in (mocks.overrides() | {"HOME": str(tmp_path), "AWS_REGION": "eu-west-1"}).items():
            monkeypatch.setenv(name, value)
        yield mocks


@pytest.fixture
def front(cloud, secure, server_tls):
    with closing(Front(cloud, str(secure.bootstrap), server_tls)) as listening:
        yield listening


@pytest.fixture
def client(front, kwire, pki, properties, tmp_path):
    class Client:
        def run(self, settings, *args, stdin=b"", **env):
            """`settings` are Kafka's, or the name of a service credential. Checks that no secret is printed."""
            common = {"bootstrap.servers": front.address, "ssl.ca.location": pki.ca, "https.ca.location": pki.ca}
            if isinstance(settings, str):
                args += ("--serviceCredential", settings)
            else:
                common |= {"security.protocol": "SASL_SSL"} | settings
            env = {name: str(value) for name, value in env.items()}
            result = kwire(*args, "-F", properties(common), stdin=stdin, env=env)
            assert SECRET not in result.stderr + result.stdout.decode()
            return result

        def identity(self, settings, *args, warning=None, **env):
            """Who the front took the client for. There must be no warning, or else that one."""
            front.logins.clear()
            output = self.run(settings, "metadata", "-vv", *args, **env).ok().stderr
            warnings = [line for line in output.splitlines() if "warning" in line]
            assert [warning in line for line in warnings] == [True] if warning else not warnings, warnings
            (who,) = {who for _, who in front.logins}
            return who

        def failure(self, status, settings, *args, **env):
            result = self.run(settings, "metadata", "-vv", *args, **env)
            assert result.status == status, result.stderr
            return result.stderr.splitlines()[-1]

        def file(self, name, text):
            """Writes a file in HOME."""
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            return path

    return Client()


def variables(keys):
    names = {"AWS_ACCESS_KEY_ID": keys.access_key, "AWS_SECRET_ACCESS_KEY": keys.secret_key}
    return names | {"AWS_SESSION_TOKEN": keys.token or ""}


def profile(cloud, name):
    keys = cloud.new_keys(name, temporary=False)
    return f"[{name}]\naws_access_key_id = {keys.access_key}\naws_secret_access_key = {keys.secret_key}\n"


def test_the_manuals_snippets_log_in(cloud, client):
    cloud.on_machine = True
    snippets = re.findall(r"```properties\n(.*?)```", (TOP / "docs/clouds.md").read_text(), re.S)
    logins = [dict(line.split("=", 1) for line in text.splitlines() if "bootstrap" not in line) for text in snippets]
    found = [client.identity(login) for login in logins if login.get("sasl.mechanism") != "PLAIN"]
    assert found == ["instance eu-west-1"] * 2 + ["machine https://localhost", f"google {ROBOT}"]


# Amazon MSK


@EACH_MSK_LOGIN
def test_msk_carries_records_both_ways(login, cloud, front, client, admin):
    topic, env = admin.create_topic(), variables(cloud.new_keys("me"))
    client.run(login, "write", "-t", topic, "--format", "lines", stdin=b"one\ntwo\n", **env).ok()
    assert [row.value for row in client.run(login, "read", "-t", topic, **env).ok().records] == [b"one", b"two"]
    assert client.identity(login | {"sasl.aws.region": "ap-south-2"}, **env) == "me ap-south-2"
    assert front.logins[0][0] == login["sasl.mechanism"]
    assert not cloud.requests


def test_the_default_chain_takes_its_sources_in_order(cloud, client):
    cloud.on_machine = True
    assert client.identity(iam()) == "instance eu-west-1"
    env = {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{cloud.url}/container"}
    env["AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"] = client.file("pod", CONTAINER_TOKEN + "\n")
    assert client.identity(iam(), **env) == "container eu-west-1"
    client.file(".aws/credentials", profile(cloud, "default"))
    assert client.identity(iam(), **env) == "default eu-west-1"
    env |= {"AWS_WEB_IDENTITY_TOKEN_FILE": client.file("web", WEB_TOKEN + "\n"), "AWS_ROLE_ARN": ROLE + "pod"}
    assert client.identity(iam(), **env) == "web>pod eu-west-1"
    assert client.identity(iam(), **env | variables(cloud.new_keys("me", temporary=False))) == "me eu-west-1"


def test_a_relative_uri_goes_to_the_container_service(client):
    env = {
        "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI": "/container/1",
        "AWS_CONTAINER_AUTHORIZATION_TOKEN": CONTAINER_TOKEN,
    }
    assert client.identity(iam(), **env) == "container eu-west-1"


def test_profiles_chain_roles_and_give_the_region(cloud, client):
    cloud.on_machine = True
    client.file(".aws/credentials", profile(cloud, "base"))
    config = f"""
[profile top]\nrole_arn = {ROLE}top\nsource_profile = middle\nregion = ca-west-1\nexternal_id = a b/c
[profile middle]\nrole_arn = {ROLE}middle\nsource_profile = base
[profile base]\nrole_arn = {ROLE}own\nsource_profile = base
[profile machine]\nrole_arn = {ROLE}machine\ncredential_source = Ec2InstanceMetadata
[profile web]\nrole_arn = {ROLE}web\nweb_identity_token_file = {client.file("web", WEB_TOKEN)}
"""
    client.file(".aws/config", config)
    assert client.identity(iam(), AWS_PROFILE="top", AWS_REGION="") == "base>middle>top ca-west-1"
    assert [request.fields.get("ExternalId") for request in cloud.requests] == [None, "a b/c"]
    assert "/ca-west-1/sts/" in cloud.requests[0].fields["X-Amz-Credential"]
    for name, who in {"base": "base>own", "machine": "instance>machine", "web": "web>web"}.items():
        assert client.identity(iam(awsProfileName=name)) == f"{who} eu-west-1"


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("[profile other]", "there is no AWS profile p in"),
        ("[profile p]\nsso_session = work", "uses sso_session"),
        ("[profile p]\ncredential_process = true", "uses credential_process"),
        ("[profile p]\nrole_arn=r\nsource_profile=q\n[profile q]\nrole_arn=r\nsource_profile=p", "p back to itself"),
        ("[profile p]\nrole_arn = r", "exactly one of source_profile"),
        ("[profile p]\nrole_arn = r\ncredential_source = Disk", "use Environment, EcsContainer or"),
        ("[profile p]\naws_access_key_id = A", "has no aws_secret_access_key"),
    ],
)
def test_a_profile_that_cannot_serve_is_refused_and_no_other_identity_used(config, words, cloud, client):
    cloud.on_machine = True
    assert words in client.failure(CONFIG, iam(), AWS_PROFILE="p", AWS_CONFIG_FILE=client.file("config", config))
    assert not cloud.requests


def test_the_jaas_entry_names_a_role_and_the_keys_that_assume_it(cloud, client):
    keys = cloud.new_keys("given")
    role = {"awsRoleArn": ROLE + "r", "awsRoleSessionName": "s", "awsRoleExternalId": "x", "awsStsRegion": "us-west-2"}
    role |= {"awsRoleAccessKeyId": keys.access_key, "awsRoleSecretAccessKey": keys.secret_key}
    assert client.identity(iam(**role, awsRoleSessionToken=keys.token)) == "given>r eu-west-1"
    env = variables(cloud.new_keys("me")) | {"AWS_ENDPOINT_URL_STS": "", "AWS_ENDPOINT_URL": cloud.tls_url}
    assert client.identity(iam(awsRoleArn=ROLE + "r"), **env) == "me>r eu-west-1"
    sent = [request.fields for request in cloud.requests]
    sent = [(f["RoleSessionName"], f.get("ExternalId"), f["X-Amz-Credential"].split("/")[2]) for f in sent]
    assert sent == [("s", "x", "us-west-2"), ("aws-msk-iam-auth", None, "us-east-1")]


@pytest.mark.parametrize(
    ("option", "status", "why"),
    [({"awsRoleArn": ROLE + "locked"}, AUTH, "not authorized"), ({"awsProfileName": "p"}, CONFIG, "no AWS profile p")],
)
def test_falling_back_is_said_aloud_and_can_be_forbidden(option, status, why, cloud, client):
    env = variables(cloud.new_keys("me"))
    assert client.identity(iam(**option), warning="falling back to the keys in AWS_ACCESS", **env) == "me eu-west-1"
    assert why in client.failure(status, iam(**option, awsAddDefaultProviders="false"), **env)


def test_a_profile_beats_a_role_unless_it_fails(cloud, client):
    login, env = iam(awsProfileName="p", awsRoleArn=ROLE + "r"), variables(cloud.new_keys("me"))
    assert client.identity(login, warning="falling back to awsRoleArn", **env) == "me>r eu-west-1"
    client.file(".aws/credentials", profile(cloud, "p"))
    assert client.identity(login, warning="awsRoleArn has no effect", **env) == "p eu-west-1"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"awsDebugCreds": "yes"}, "must be true or false"),
        ({"awsRoleArn": "r", "awsRoleAccessKeyId": "A"}, "needs awsRoleSecretAccessKey"),
        ({"awsRoleArn": "r", "awsStsRegion": "Ireland"}, "'Ireland' is not an AWS region"),
    ],
)
def test_a_mistake_in_the_jaas_entry_is_no_reason_to_fall_back(options, words, cloud, client):
    assert words in client.failure(CONFIG, iam(**options), **variables(cloud.new_keys("me")))


def test_sts_quoting_the_request_does_not_give_the_session_token_away(cloud, client):
    keys = cloud.new_keys("me")
    cloud.replies["/sts/"] = [
        (403, f"<Message>Should have been X-Amz-Security-Token={quote(keys.token, '')}</Message>")
    ]
    login = iam(awsRoleArn=ROLE + "r", awsAddDefaultProviders="false")
    assert "X-Amz-Security-Token=***" in client.failure(AUTH, login, **variables(keys))


def test_an_outage_of_sts_is_waited_out_in_the_same_identity(cloud, client):
    cloud.replies["/sts/"] = [
        (503, ""),
        (400, "<Error><Code>Throttling</Code><Message>Rate exceeded</Message></Error>"),
    ]
    assert client.identity(iam(awsRoleArn=ROLE + "r"), **variables(cloud.new_keys("me"))) == "me>r eu-west-1"


def test_debug_creds_names_the_identity(cloud, client):
    client.identity(iam(awsDebugCreds="true"), warning="arn:aws:iam::1:user/me", **variables(cloud.new_keys("me")))


def test_an_option_without_effect_is_named(cloud, client):
    client.identity(iam(awsMskRegionProvider="a.B"), warning="awsMskRegionProvider", **variables(cloud.new_keys("me")))


def test_no_identity_lists_what_was_tried_and_soon(cloud, client, refused):
    message = client.failure(AUTH, iam(), AWS_EC2_METADATA_SERVICE_ENDPOINT=f"http://{refused}")
    tried = ["AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE", "~/.aws/config", "AWS_CONTAINER_CRED", refused]
    assert [part for part in tried if part not in message] == []
    assert "AWS_EC2_METADATA_DISABLED" in client.failure(AUTH, iam(), AWS_EC2_METADATA_DISABLED="true")
    assert not cloud.requests
    cloud.replies["/latest/api/token"] = [None]
    assert "found no AWS credentials" in client.failure(AUTH, iam())
    assert len(cloud.requests) == 1


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("<html>", "holds no AWS keys"),
        (f'{{"AccessKeyId":"A","SecretAccessKey":"{SECRET}","Expiration":"soon"}}', "Expiration is not a time"),
        (f'{{"AccessKeyId":"A","SecretAccessKey":"{SECRET}","Expiration":"2020-01-01T00:00:00Z"}}', "expired"),
    ],
)
def test_keys_that_are_no_good_are_not_sent(reply, words, cloud, front, client):
    cloud.replies["/container"] = [(200, reply)]
    assert words in client.failure(AUTH, iam(), AWS_CONTAINER_CREDENTIALS_FULL_URI=f"{cloud.url}/container")
    assert not front.times


def test_a_region_is_needed(cloud, client):
    env = variables(cloud.new_keys("me")) | {"AWS_REGION": ""}
    assert "set kafka.sasl.aws.region or AWS_REGION" in client.failure(CONFIG, iam(), **env)
    assert client.identity(iam(), **env, AWS_DEFAULT_REGION="sa-east-1") == "me sa-east-1"


@EACH_MSK_LOGIN
@pytest.mark.parametrize(
    ("reason", "advice"),
    [("Access denied", "kafka-cluster:Connect"), ("Signature expired", "check this machine's clock")],
)
def test_a_refusal_names_source_region_and_remedy_and_is_final(login, reason, advice, cloud, front, client):
    front.refusals = [f"[1]: {reason}"]
    message = client.failure(AUTH, login, **variables(cloud.new_keys("me")))
    assert "AWS_ACCESS_KEY_ID, in the region eu-west-1" in message and advice in message
    assert len(front.times) == 1


def test_a_wrong_secret_key_fails_the_check(cloud, client):
    env = variables(cloud.new_keys("me")) | {"AWS_SECRET_ACCESS_KEY": "other"}
    assert "SignatureDoesNotMatch" in client.failure(AUTH, iam(), **env)


@EACH_MSK_LOGIN
def test_too_many_connects_is_tried_again_after_a_second(login, cloud, front, client):
    front.refusals = ["[1]: Too many connects"]
    client.run(login, "metadata", **variables(cloud.new_keys("me"))).ok()
    assert front.times[1] - front.times[0] >= 0.99


def test_an_answer_that_is_not_msks_is_no_login(cloud, front, client):
    front.welcome = b""
    assert "not the one that MSK gives" in client.failure(AUTH, iam(), **variables(cloud.new_keys("me")))


# Event Hubs


def test_a_connection_string_logs_in_to_a_real_broker(secure, admin, properties, kwire):
    password = PASSWORDS["$ConnectionString"]
    entry = f'kafkashaded.{PLAIN_MODULE} required username=$ConnectionString password="{password}";'
    file = properties(secure.settings("SASL_SSL") | {"sasl.mechanism": "PLAIN", "sasl.jaas.config": entry})
    topic = admin.create_topic()
    written = admin.produce(topic, [Record(value=b"v")])
    result = kwire("read", "-F", file, "-t", topic, "-vv").ok()
    assert result.records == written and SECRET not in result.stderr


def test_azure_takes_a_secret_then_a_federated_token_then_the_machine(cloud, client):
    cloud.on_machine = True
    assert client.identity(AZURE) == "machine https://localhost"
    env = {"AZURE_CLIENT_ID": "app", "AZURE_TENANT_ID": "tenant"}
    assert client.identity(AZURE, **env) == "app https://localhost"
    env["AZURE_FEDERATED_TOKEN_FILE"] = client.file("web", WEB_TOKEN + "\n")
    assert client.identity(AZURE, **env) == "app https://localhost/.default"
    scoped = AZURE | {"sasl.oauthbearer.scope": "api://x/.default"}
    assert client.identity(scoped, **env, AZURE_CLIENT_SECRET=CLIENT_SECRET) == "app api://x/.default"
    assert ["client_assertion" in request.fields for request in cloud.requests[2:]] == [True, False]


def test_azure_imds_is_taken_in_librdkafkas_words(cloud, client):
    cloud.on_machine = True
    login = {"sasl.mechanism": "OAUTHBEARER", "sasl.oauthbearer.method": "oidc"}
    login["sasl.oauthbearer.metadata.authentication.type"] = "azure_imds"
    query = "api-version=2025-04-07&resource=api://x&client_id=c"
    assert (
        client.identity(login | {"sasl.oauthbearer.config": f"query={query}"}, AZURE_CLIENT_SECRET="x") == "c api://x"
    )
    assert (
        client.identity(login | {"sasl.oauthbearer.token.endpoint.url": f"{cloud.url}/metadata/x?{query}2"})
        == "c2 api://x"
    )


def test_azure_says_why_it_has_no_token(client):
    message = client.failure(AUTH, AZURE)
    assert (
        "AZURE_CLIENT_SECRET and AZURE_FEDERATED_TOKEN_FILE are not set" in message and "Identity not found" in message
    )
    env = {"AZURE_CLIENT_ID": "app", "AZURE_CLIENT_SECRET": f"wrong-{SECRET}"}
    assert "AZURE_TENANT_ID is not" in client.failure(CONFIG, AZURE, **env)
    assert "AADSTS7000215" in client.failure(AUTH, AZURE, **env, AZURE_TENANT_ID="tenant")


# Google


def google_file(cloud, **fields):
    return json.dumps({"token_uri": f"{cloud.url}/token"} | fields)


def test_google_takes_a_key_file_then_gcloud_then_the_machine(cloud, client, pki):
    assert "GOOGLE_APPLICATION_CREDENTIALS is not set; there is no" in client.failure(AUTH, GOOGLE)
    cloud.on_machine = True
    assert client.identity(GOOGLE) == f"google {ROBOT}"
    user = {"client_id": "c", "client_secret": CLIENT_SECRET, "refresh_token": REFRESH_TOKEN}
    client.file(
        ".config/gcloud/application_default_credentials.json", google_file(cloud, type="authorized_user", **user)
    )
    assert client.identity(GOOGLE) == f"google {PERSON}"
    cloud.google_key = load_pem_private_key(pki.client_key.read_bytes(), None).public_key()
    key = google_file(cloud, type="service_account", client_email=ROBOT, private_key=pki.client_key.read_text())
    assert client.identity(GOOGLE, GOOGLE_APPLICATION_CREDENTIALS=client.file("key.json", key)) == f"google {ROBOT}"
    assert "assertion" in cloud.requests[-1].fields


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"type": "external_account"}, "of the type external_account"),
        ({"type": "service_account", "private_key": SECRET}, 'no "client_email"'),
        ({"type": "service_account", "client_email": ROBOT, "private_key": SECRET}, "the private_key in"),
        ({}, 'no "type"'),
    ],
)
def test_a_bad_google_file_is_named(fields, words, cloud, client):
    path = client.file("key.json", google_file(cloud, **fields))
    message = client.failure(CONFIG, GOOGLE, GOOGLE_APPLICATION_CREDENTIALS=path)
    assert words in message and str(path) in message


# Databricks


@pytest.mark.parametrize(
    ("name", "scope", "login"),
    [
        ("aws", None, ("AWS_MSK_IAM", "catalog eu-west-1")),
        ("azure", "https://ns/.default", ("OAUTHBEARER", "catalog https://ns/.default")),
        ("google", GOOGLE_SCOPE, ("OAUTHBEARER", f"google {ROBOT}")),
    ],
)
def test_a_service_credential_decides_the_mechanism(name, scope, login, front, client):
    options = ("--databricks.serviceCredential.scope", scope) if scope else ()
    for env in (
        {"DATABRICKS_TOKEN": WORKSPACE_TOKEN},
        {"DATABRICKS_CLIENT_ID": "app", "DATABRICKS_CLIENT_SECRET": CLIENT_SECRET},
    ):
        client.identity(name, *options, **env)
        assert front.logins[0] == login


def test_a_service_credential_never_becomes_an_ambient_identity(cloud, front, client):
    env = variables(cloud.new_keys("me"))
    assert "Set DATABRICKS_HOST" in client.failure(CONFIG, "aws", DATABRICKS_HOST="", **env)
    assert "nothing to sign in with" in client.failure(CONFIG, "aws", **env)
    message = client.failure(AUTH, 'o"ther', DATABRICKS_TOKEN=WORKSPACE_TOKEN, **env)
    assert 'o"ther does not exist' in message and "ACCESS" in message
    assert not front.times
