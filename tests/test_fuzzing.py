"""Each fuzz target, for five minutes under ASan and UBSan. `make check` replays their corpus."""

import subprocess
from pathlib import Path

import pytest

FUZZ = Path(__file__).parent.parent / "fuzz"
SECONDS = 300


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.mark.long
@pytest.mark.timeout(SECONDS + 900)  # The first has to build the library.
@pytest.mark.parametrize("target", sorted(seeds.name for seeds in (FUZZ / "corpus").iterdir()))
def test_the_fuzzer_finds_nothing(folder, target):
    run = subprocess.run([FUZZ / "run", folder, str(SECONDS), target], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert f"{target}: Done " in run.stdout
