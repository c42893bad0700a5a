"""One three-node cluster for the whole folder, which kwire reaches through a relay for each node."""

import random
from contextlib import ExitStack, closing

import pytest

from rig import Cluster, Relay

from .trouble import NODES


@pytest.fixture(scope="package")
def package_relays():
    with ExitStack() as stack:
        yield [stack.enter_context(closing(Relay())) for _ in NODES]


@pytest.fixture(scope="package")
def package_three_nodes(tmp_path_factory, package_relays):
    advertised = ",".join(relay.address for relay in package_relays)
    options = ["--listener", "RELAY=PLAINTEXT", "--advertise", f"RELAY={advertised}"]
    options += ["--set", "transaction.state.log.min.isr=2", "--set", "min.insync.replicas=2"]
    with closing(Cluster(tmp_path_factory.mktemp("kafka"), *options, nodes=len(NODES))) as cluster:
        for node, relay in zip(NODES, package_relays, strict=True):
            relay.forward_to(cluster.address("RELAY", node))
        yield cluster


@pytest.fixture
def three_nodes(package_three_nodes):
    """It is whole when each test starts."""
    package_three_nodes.heal()
    return package_three_nodes


@pytest.fixture
def relays(three_nodes, package_relays):
    """With no fault armed."""
    yield package_relays
    for relay in package_relays:
        relay.reset()


@pytest.fixture
def rng(pytestconfig):
    """The seed fixes what is done to the cluster and in which order, but not how that falls among the requests."""
    seed = pytestconfig.getoption("--seed")
    seed = random.randrange(2**32) if seed is None else seed
    print("seed", seed)
    return random.Random(seed)
