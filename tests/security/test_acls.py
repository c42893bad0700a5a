"""Denials by ACL name the broker, the principal, the operation and the resource."""

from contextlib import closing

import pytest

from rig import Cluster, Record, unique_name, values_of
from rig.doctor import findings, only_failure
from rig.secure import PLAIN_MODULE, jaas, password_login

WRITE = ("write", "--format", "lines")


@pytest.fixture
def topic(admin):
    topic = admin.create_topic()
    admin.produce(topic, [Record(value=b"v")])
    return topic


@pytest.fixture
def run_as(secure, properties, kwire):
    def run(user, *arguments):
        file = properties(secure.settings("SASL_PLAINTEXT") | password_login("PLAIN", user))
        return kwire(*arguments, "-F", file, stdin=b"new\n" if arguments[0] == "write" else b"")

    return run


@pytest.fixture
def broker_name(secure):
    return f"broker {secure.address('SASL_PLAINTEXT')}: "


def test_describe(run_as, broker_name, topic):
    for name in (topic, unique_name("missing")):
        messages = [run_as("nobody", command, "-t", name).failure(4) for command in ("read", "metadata")]
        messages.append(only_failure(run_as("nobody", "doctor", "-t", name, "--json"), 4, "topic"))
        for message in messages:
            assert broker_name in message and f"principal nobody needs Describe on topic {name}" in message
            assert "(29)" in message and "the same if there is no such topic" in message


def test_read(admin, run_as, broker_name, topic):
    admin.allow("guest", "TOPIC", topic, "DESCRIBE")
    run_as("guest", "offsets", "-t", topic).ok()
    doctor = only_failure(run_as("guest", "doctor", "-t", topic, "--json"), 4, "read")
    for message in (run_as("guest", "read", "-t", topic).failure(4), doctor):
        assert broker_name in message and f"principal guest needs Read on topic {topic}" in message

    admin.allow("guest", "TOPIC", topic, "READ")
    assert values_of(run_as("guest", "read", "-t", topic).ok().records) == [b"v"]
    run_as("guest", "doctor", "-t", topic).ok()


def test_write(admin, run_as, broker_name, topic):
    admin.allow("guest", "TOPIC", unique_name("other"), "WRITE")  # So it gets a producer id.
    hidden = run_as("guest", *WRITE, "-t", topic).failure(4)
    assert f"needs Describe on topic {topic}: grant Write" in hidden

    admin.allow("guest", "TOPIC", topic, "DESCRIBE")
    message = run_as("guest", *WRITE, "-t", topic).failure(4)
    assert broker_name in message and f"principal guest needs Write on topic {topic}" in message

    admin.allow("guest", "TOPIC", topic, "WRITE")
    run_as("guest", *WRITE, "-t", topic).ok()
    assert values_of(admin.consume(topic)) == [b"v", b"new"]


def test_the_principal_of_a_token(secure, properties, kwire, topic, tmp_path):
    (tmp_path / "token").write_text(secure.sign("service-7"))
    login = {"sasl.mechanism": "OAUTHBEARER", "sasl.oauthbearer.token.endpoint.url": (tmp_path / "token").as_uri()}
    file = properties(secure.settings("SASL_PLAINTEXT") | login)
    assert "principal service-7 needs Describe" in kwire("read", "-F", file, "-t", topic).failure(4)


def test_a_pattern_does_not_see_denied_topics(run_as, topic):
    assert "silently leave out" in run_as("nobody", "read", "--subscribePattern", topic).ok().stderr
    warning = findings(run_as("nobody", "doctor", "--subscribePattern", topic, "--json").ok(), "warning")[0]
    assert warning["subject"] == topic and "silently leave out" in warning["message"]


def test_group(admin, run_as, broker_name):
    group = unique_name("group")
    where = ("--kafka.group.id", group)
    doctor = only_failure(run_as("guest", "doctor", *where, "--json"), 4, "group")
    for message in (run_as("guest", "lag", *where).failure(4), doctor):
        assert broker_name in message and f"principal guest needs Describe on group {group}" in message
        assert "(30)" in message and "kafka.group.id or groupIdPrefix" in message

    admin.allow("guest", "GROUP", group, "DESCRIBE")
    run_as("guest", "doctor", *where).ok()


def test_a_denied_commit_costs_no_rows(admin, run_as, topic):
    group = unique_name("group")
    admin.allow("guest", "TOPIC", topic, "READ")
    admin.allow("guest", "GROUP", group, "DESCRIBE")
    stream = ("stream", "-t", topic, "--startingOffsets", "earliest", "--trigger", "availableNow")
    result = run_as("guest", *stream, "--commitOffsets", "--kafka.group.id", group).ok()
    assert values_of(result.records) == [b"v"]
    assert f"principal guest needs Read on group {group}" in result.stderr


def test_no_producer_id_for_who_may_write_nowhere(admin, new_user, secure, properties, kwire, broker_name, topic):
    user, login = new_user()
    admin.allow(user, "TOPIC", topic, "READ")
    where = ("-F", properties(secure.settings("SASL_PLAINTEXT") | login), "-t", topic)
    ordinary = kwire(*WRITE, *where, stdin=b"new\n").failure(4)
    assert f"grant Write on topic {topic}" in ordinary
    (warning,) = findings(kwire("doctor", *where, "--json").ok(), "warning")
    assert (warning["step"], warning["errorCode"]) == ("idempotence", 31)
    for message in (ordinary, warning["message"]):
        assert broker_name in message and f"principal {user} may write to no topic at all" in message

    admin.allow(user, "TOPIC", topic, "WRITE")
    kwire(*WRITE, *where, stdin=b"new\n").ok()


@pytest.mark.long
def test_idempotent_write_before_2_8(tmp_path, java_for, properties, kwire):
    settings = {
        "authorizer.class.name": "kafka.security.auth.SimpleAclAuthorizer",
        "super.users": "User:ANONYMOUS",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.login.plain.sasl.jaas.config": jaas(PLAIN_MODULE, user_guest="guest-s3cret"),
    }
    options = ["--listener=LOGIN=SASL_PLAINTEXT", *(f"--set={name}={value}" for name, value in settings.items())]
    with closing(Cluster(tmp_path / "kafka", *options, version="2.1.1")) as cluster:
        admin = java_for(cluster)
        topic = admin.create_topic()
        admin.allow("guest", "TOPIC", topic, "READ", "WRITE")
        listener = {"bootstrap.servers": cluster.address("LOGIN"), "security.protocol": "SASL_PLAINTEXT"}
        where = ("-F", properties(listener | password_login("PLAIN", "guest")), "-t", topic)

        (warning,) = findings(kwire("doctor", *where, "--json").ok(), "warning")
        for message in (kwire(*WRITE, *where, stdin=b"refused\n").failure(4), warning["message"]):
            assert "(31)" in message and "principal guest needs IDEMPOTENT_WRITE on the cluster" in message
            assert "older than Kafka 2.8" in message and "kafka.enable.idempotence=false" in message

        kwire(*WRITE, *where, "--kafka.enable.idempotence=false", stdin=b"without an id\n").ok()
        admin.allow("guest", "CLUSTER", "kafka-cluster", "IDEMPOTENT_WRITE")
        kwire(*WRITE, *where, stdin=b"with one\n").ok()
        assert findings(kwire("doctor", *where, "--json").ok(), "warning") == []
        assert values_of(admin.consume(topic)) == [b"without an id", b"with one"]
        assert [batch.producer_id >= 0 for batch in cluster.batches(topic)] == [False, True]


def test_what_an_exactly_once_sink_needs(admin, run_as, broker_name, topic, tmp_path):
    """Each denial asks for the next grant, and those are the ones that the manual lists."""
    target, name = admin.create_topic(), unique_name("txn")
    admin.allow("guest", "TOPIC", topic, "READ")
    admin.allow("guest", "TOPIC", target, "WRITE")
    stream = (
        *("stream", "-t", topic, "--startingOffsets", "earliest", "--trigger", "availableNow"),
        *("--checkpointLocation", tmp_path / "checkpoint", "--to", f"kafka:{target}"),
        *("--sink.kafka.transactional.id", name),
    )
    for says, *grant in [
        (f"Write on transactional id {name}", "TRANSACTIONAL_ID", name, "WRITE"),
        (f"Read on group {name}", "GROUP", name, "READ"),
        (f"Read on topic {target}", "TOPIC", target, "READ"),
    ]:
        message = run_as("guest", *stream).failure(4)
        assert broker_name in message and f"principal guest needs {says}" in message
        admin.allow("guest", *grant)
    run_as("guest", *stream).ok()
    assert values_of(admin.consume(target)) == [b"v"]
