"""Runs the same work through kwire and its peers, in turns, and compares their medians.

Exits with 1 if a target is missed or a contender loses records. The broker's own cost is not counted.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import random
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

TOP = Path(__file__).resolve().parents[1]
TIMEOUT_S = 1800

# To add a peer: give it a command for each workload it can do, and have bench/run build it into {folder}.
# A reader prints how many records and value bytes it saw.
CONTENDERS = {
    "kwire": {
        "write": "{folder}/kwire write -b {bootstrap} -t {topic} --format lines {input}",
        "read": "{folder}/kwire read -b {bootstrap} -t {topic} --to noop",
        "resume": "{folder}/kwire stream -b {bootstrap} -t {topic} --startingOffsets earliest --trigger availableNow"
        " --checkpointLocation {folder}/{topic}",
    },
    "spark": {"resume": "python {top}/bench/spark_job.py {bootstrap} {topic} {folder}/{topic}"},
    "librdkafka": {
        "write": "{folder}/librdkafka write {bootstrap} {topic} {partitions} {input}",
        "read": "{folder}/librdkafka read {bootstrap} {topic} {partitions}",
    },
    "bare": {
        "write": "{folder}/bare write {bootstrap} {topic} {partitions} {input}",
        "read": "{folder}/bare read {bootstrap} {topic} {partitions}",
    },
}
KWIRE_READ_LINES = "{folder}/kwire read -b {bootstrap} -t {topic} --format lines"

# For each workload, a peer and the most of its costs that kwire may have.
TARGETS = {
    "write": ("librdkafka", {"cpu_s": Fraction(1, 6)}),
    "read": ("librdkafka", {"cpu_s": Fraction(1, 3)}),
    "resume": ("spark", {"wall_s": Fraction(1, 300), "peak_mib": Fraction(1, 40)}),
}
COST_NAMES = {"cpu_s": "CPU", "wall_s": "time", "peak_mib": "memory"}


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    wall_s: float
    peak_mib: float


@dataclass
class Bench:
    folder: Path
    bootstrap: str
    records: int
    size: int
    partitions: int
    topics_made: int = 0

    @property
    def input(self) -> Path:
        return self.folder / "input"

    def make_input(self) -> None:
        rng = random.Random(0)
        lines = [rng.randbytes(self.size).hex()[: self.size].encode() + b"\n" for _ in range(1000)]
        with self.input.open("wb") as file:
            for done in range(0, self.records, len(lines)):
                file.write(b"".join(lines[: self.records - done]))

    def command(self, template: str, topic: str) -> list[str]:
        words = [word.format(**vars(self), top=TOP, input=self.input, topic=topic) for word in template.split()]
        return ["timeout", "--foreground", str(TIMEOUT_S), *words]

    def run(self, template: str, topic: str) -> str:
        return output_of(self.command(template, topic))

    def measure(self, template: str, topic: str, env: dict[str, str] | None = None) -> tuple[Cost, str]:
        # A child of this process would start with Python's peak memory as its own; a child of time(1) does not.
        peak = self.folder / "peak"
        command = ["/usr/bin/time", "-f", "%M", "-o", str(peak), *self.command(template, topic)]
        cpu, wall = children_cpu_s(), time.monotonic()
        output = output_of(command, env)
        return Cost(children_cpu_s() - cpu, time.monotonic() - wall, int(peak.read_text()) / 1024), output

    def expect_all(self, who: str, tally: str) -> None:
        expected = f"{self.records} {self.records * self.size}"
        if tally != expected:
            sys.exit(f"{who} moved '{tally}' records and bytes, not '{expected}'")

    @contextmanager
    def new_topic(self) -> Iterator[str]:
        self.topics_made += 1
        topic = f"bench-{self.topics_made}"
        java = ["java", "-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"]
        java += ["-cp", output_of([str(TOP / "scripts/kafka"), "classpath"])]
        tool = [*java, "org.apache.kafka.tools.TopicCommand", "--bootstrap-server", self.bootstrap, "--topic", topic]
        output_of([*tool, "--create", "--partitions", str(self.partitions)])
        probe = self.command(CONTENDERS["bare"]["read"], topic)
        deadline = time.monotonic() + 60
        while subprocess.run(probe, capture_output=True, check=False).returncode != 0:
            if time.monotonic() > deadline:
                sys.exit(f"the broker does not serve {topic}")
            time.sleep(0.1)
        yield topic
        output_of([*tool, "--delete"])


def output_of(command: list[str], env: dict[str, str] | None = None) -> str:
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, env=env, check=False)
    if result.returncode != 0:
        sys.exit(f"exit status {result.returncode} from: {' '.join(command)}")
    return result.stdout.strip()


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def loopback_bytes() -> int:
    return int(Path("/sys/class/net/lo/statistics/rx_bytes").read_text())


# A workload sets up, yields a function that times and checks one run of a named contender, and cleans up.
Trial = Callable[[str], Cost]


@contextmanager
def write_workload(bench: Bench, _contenders: list[str]) -> Iterator[Trial]:
    def trial(name: str) -> Cost:
        with bench.new_topic() as topic:
            cost, _ = bench.measure(CONTENDERS[name]["write"], topic)
            bench.expect_all(name, bench.run(CONTENDERS["bare"]["read"], topic))
        return cost

    yield trial


@contextmanager
def read_workload(bench: Bench, contenders: list[str]) -> Iterator[Trial]:
    """The noop sink prints no tally. So kwire's records are counted once, untimed, and its traffic in each run."""

    def trial(name: str) -> Cost:
        before = loopback_bytes()
        cost, tally = bench.measure(CONTENDERS[name]["read"], topic)
        if loopback_bytes() - before < bench.records * bench.size:
            sys.exit(f"{name} fetched less than the topic holds")
        if name != "kwire":
            bench.expect_all(name, tally)
        return cost

    with bench.new_topic() as topic:
        bench.run(CONTENDERS["bare"]["write"], topic)
        if "kwire" in contenders:
            bench.expect_all("kwire", tally_lines(bench.command(KWIRE_READ_LINES, topic)))
        yield trial


def tally_lines(command: list[str]) -> str:
    lines = size = 0
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        while chunk := process.stdout.read(1 << 20):
            lines += chunk.count(b"\n")
            size += len(chunk)
    return f"{lines} {size - lines}"


@contextmanager
def resume_workload(bench: Bench, contenders: list[str]) -> Iterator[Trial]:
    """An availableNow run that finds one new record, from process start. The warm-up makes the checkpoint."""

    def trial(name: str) -> Cost:
        bench.run("{folder}/bare write {bootstrap} {topic} {partitions} {folder}/one", topics[name])
        if name == "spark":
            cost, output = bench.measure(CONTENDERS[name]["resume"], topics[name], spark_env)
            rows, python_kib = map(int, output.split())
            cost = replace(cost, peak_mib=cost.peak_mib + python_kib / 1024)
        else:
            cost, output = bench.measure(CONTENDERS[name]["resume"], topics[name])
            rows = len(output.splitlines())
        if rows != 1:
            sys.exit(f"{name} read {rows} records, not 1")
        return cost

    (bench.folder / "one").write_bytes(b"x" * bench.size + b"\n")
    if "spark" in contenders:
        # Taken once, so that the script's own checks are not timed.
        dump = "import json, os; print(json.dumps(dict(os.environ)))"
        spark_env = json.loads(output_of([str(TOP / "scripts/spark"), "-c", dump]))
        spark_env["SPARK_LOCAL_DIRS"] = str(bench.folder)
    with ExitStack() as stack:
        topics = {name: stack.enter_context(bench.new_topic()) for name in contenders}
        yield trial


WORKLOADS = {"write": write_workload, "read": read_workload, "resume": resume_workload}
BULK_WORKLOADS = ["write", "read"]  # The default. They move --records records.


def medians(trial: Trial, contenders: list[str], runs: int) -> dict[str, Cost]:
    """Takes turns, so that a change in the machine's speed falls on all alike. Round 0 only warms up the broker."""
    costs: dict[str, list[Cost]] = {name: [] for name in contenders}
    for number in range(runs + 1):
        for name in contenders:
            cost = trial(name)
            print(f"  {f'run {number}' if number else 'warm-up'}: {name}, {cost.cpu_s:.3f} CPU s", file=sys.stderr)
            if number:
                costs[name].append(cost)
    return {
        name: Cost(
            statistics.median(cost.cpu_s for cost in samples),
            statistics.median(cost.wall_s for cost in samples),
            statistics.median(cost.peak_mib for cost in samples),
        )
        for name, samples in costs.items()
    }


def report(workload: str, costs: dict[str, Cost], records: int) -> bool:
    """Prints one workload's table and targets, and tells whether none was missed."""
    peer, limits = TARGETS[workload]
    print(f"\n{workload:<12}{'CPU s':>9}{'ns/record':>11}{'wall s':>9}{'peak MiB':>10}  CPU / {peer}'s")
    for name, cost in costs.items():
        share = f"1/{costs[peer].cpu_s / cost.cpu_s:.1f}" if peer in costs and name != peer else "-"
        per_record = f"{cost.cpu_s / records * 1e9:.0f}" if workload in BULK_WORKLOADS else "-"
        print(f"{name:<12}{cost.cpu_s:>9.3f}{per_record:>11}{cost.wall_s:>9.3f}{cost.peak_mib:>10.1f}  {share}")
    met = True
    for kind, limit in limits.items():
        verdict = "not measured"
        if "kwire" in costs and peer in costs:
            ours, theirs = getattr(costs["kwire"], kind), getattr(costs[peer], kind)
            within = ours <= theirs * limit
            verdict = f"{'met' if within else 'MISSED'}, with 1/{theirs / ours:.1f}"
            met = met and within
        print(f"Target: kwire uses at most {limit} of {peer}'s {COST_NAMES[kind]}: {verdict}", flush=True)
    return met


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--records", type=positive, default=10_000_000, help="default: %(default)s")
    parser.add_argument("--size", type=positive, default=100, help="bytes in a record; default: %(default)s")
    parser.add_argument("--partitions", type=positive, default=16, help="default: %(default)s")
    parser.add_argument("--runs", type=positive, default=3, help="runs of each contender; default: %(default)s")
    parser.add_argument(
        "--only",
        choices=WORKLOADS,
        action="append",
        help="run just this workload; resume, against Spark, runs only if named",
    )
    parser.add_argument("--without", choices=CONTENDERS, action="append", default=[], help="leave out a contender")
    # From bench/run, which first asks what to build.
    parser.add_argument("--list", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--bootstrap", help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    workloads = args.only or BULK_WORKLOADS
    chosen = [name for name, can in CONTENDERS.items() if name not in args.without and can.keys() & workloads]
    if args.list:
        print(*chosen)
        return 0
    bench = Bench(args.folder, args.bootstrap, args.records, args.size, args.partitions)
    if set(workloads) & set(BULK_WORKLOADS):
        bench.make_input()
        print(f"{args.records:,} ", end="")
    print(f"records of {args.size} bytes over {args.partitions} partitions; medians of {args.runs}")
    print(f"{platform.machine()}, {os.cpu_count()} cores", flush=True)
    if "librdkafka" in chosen:
        print("librdkafka", bench.run("{folder}/librdkafka version", ""), flush=True)
    met = True
    for workload in workloads:
        contenders = [name for name in chosen if workload in CONTENDERS[name]]
        with WORKLOADS[workload](bench, contenders) as trial:
            met &= report(workload, medians(trial, contenders, args.runs), args.records)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
