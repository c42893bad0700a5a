import subprocess
from contextlib import closing

import pytest

from rig.support import TOP

from .engines import Both, Command, Spark
from .topics import Topics


@pytest.fixture(scope="session")
def spark(tmp_path_factory, pytestconfig):
    with pytestconfig.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
        subprocess.run([TOP / "scripts/spark", "-c", ""], check=True)  # Says so if it has to install Spark.
    with closing(Spark(tmp_path_factory.mktemp("spark"))) as session:
        yield session


@pytest.fixture(scope="session")
def topics(broker, java_for):
    return Topics(java_for(broker))


@pytest.fixture
def common(broker):
    """Options for every query. A consumer that Spark reuses would else sit out its last fetch, for half a second."""
    return {"kafka.bootstrap.servers": broker.bootstrap, "kafka.fetch.max.wait.ms": 10}


@pytest.fixture
def command(kwire, tmp_path):
    return Command(kwire, tmp_path)


@pytest.fixture
def both(spark, command, common, tmp_path):
    return Both(spark, command, common, tmp_path)
