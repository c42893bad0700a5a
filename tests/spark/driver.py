"""Serves session.py from Spark's own environment: one JSON request per line in, one answer per line out."""

import base64
import json
import os
import sys
import time
from pathlib import Path

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as sql


def rows_of(frame):
    """The frame's rows, each with the number of the task that read it."""
    frame = frame.withColumns({"timestamp": sql.unix_millis("timestamp"), "task": sql.spark_partition_id()})
    return [row.asDict(recursive=True) for row in frame.collect()]


def failure_of(spark, cause):
    """The innermost condition name among a Java exception's causes, and their messages."""
    named = spark._jvm.java.lang.Class.forName("org.apache.spark.SparkThrowable")
    condition, messages = None, []
    while cause is not None:
        messages.append(cause.toString().partition("\n\tat ")[0])
        if named.isInstance(cause) and cause.getCondition() not in (None, "STREAM_FAILED"):
            condition = cause.getCondition()
        cause = cause.getCause()
    return {"condition": condition, "message": "\n".join(messages)}


def attempt(spark, action):
    try:
        action()
    except Py4JJavaError as error:
        return failure_of(spark, error.java_exception)
    except PySparkException as error:
        return failure_of(spark, error._origin)
    return None


def read(spark, options):
    rows = []
    failure = attempt(spark, lambda: rows.extend(rows_of(spark.read.format("kafka").options(**options).load())))
    return {"batches": [] if failure else [[0, rows]], "failure": failure}


def read_json(spark, path):
    return {"rows": [row.asDict(recursive=True) for row in spark.read.json(path, mode="FAILFAST").collect()]}


def stream(spark, options, checkpoint, trigger, until_batch, patience, sink, crash_at):
    answer = {"batches": [], "progress": [], "failure": None}

    def keep(frame, batch):
        if batch == crash_at:
            raise RuntimeError("the sink crashed")
        # An exception that crossed Python would lose its Java causes, so it is noted here.
        answer["failure"] = attempt(spark, lambda: answer["batches"].append([batch, rows_of(frame)]))
        if answer["failure"]:
            raise RuntimeError("the batch failed")

    def run():
        writer = spark.readStream.format("kafka").options(**options).load().writeStream
        writer = writer.format(sink.pop("format")).options(**sink) if sink else writer.foreachBatch(keep)
        if trigger:
            writer = writer.trigger(**trigger).outputMode("update" if "realTime" in trigger else "append")
        query = writer.option("checkpointLocation", checkpoint).start()
        deadline = time.monotonic() + patience
        while query.isActive and not Path(checkpoint, f"commits/{until_batch}").exists():
            if time.monotonic() > deadline:
                answer["waiting"] = True
                break
            time.sleep(0.05)
        query.stop()
        answer["progress"] = [progress.json() for progress in query._jsq.recentProgress()]
        if query._jsq.exception().isDefined() and not answer["failure"] and "waiting" not in answer:
            answer["failure"] = failure_of(spark, query._jsq.exception().get())

    refusal = attempt(spark, run)
    return answer | {"failure": refusal or answer["failure"]}


def main():
    # The JVM inherits standard output, and the console sink prints there.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    spark = SparkSession.builder.getOrCreate()
    for request in map(json.loads, sys.stdin):
        for name, value in request["conf"].items():
            spark.conf.set(name, value)
        serve = {"read": read, "read_json": read_json, "stream": stream}[request["op"]]
        answer = serve(spark, **request["arguments"]) | {"id": request["id"]}
        for name in request["conf"]:
            spark.conf.unset(name)
        print(json.dumps(answer, default=lambda data: base64.b64encode(data).decode()), file=answers, flush=True)


if __name__ == "__main__":
    main()
