"""The command line that starts each server. The JVM is the process itself, so its id is the one to stop."""

import os
import shlex
import subprocess
from pathlib import Path

SPARK = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.memory": "2g",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.session.timeZone": "UTC",
}
LOGGING = "rootLogger.level=warn\nrootLogger.appenderRef.c.ref=c\nappender.c.type=Console\nappender.c.name=c\n"
# Kryo serialises Hive's query plans by reflection.
OPENED = ["net", "util", "util.regex", "util.concurrent", "util.concurrent.atomic", "lang", "lang.reflect", "nio"]


def spark(home, directory, settings):
    return [
        home / "bin" / "spark-submit",
        "--class=org.apache.spark.sql.hive.thriftserver.HiveThriftServer2",
        "--master=local[2]",
        f"--driver-java-options=-Djava.io.tmpdir={directory}",
        *(f"--conf={key}={value}" for key, value in SPARK.items()),
        "spark-internal",
        *(word for setting in settings for word in ("--hiveconf", setting)),
    ]


def hive(home, directory, settings):
    """Compile the launcher in java/, and write the files that Hive needs beside it."""
    for name in ("tmp", "classes"):
        (directory / name).mkdir()
    classpath = f"{directory}/classes{os.pathsep}{home}/jars/*"
    sources = sorted(Path(__file__).with_name("java").glob("*.java"))
    subprocess.run(
        ["javac", "-nowarn", "-proc:none", "-cp", classpath, "-d", directory / "classes", *sources], check=True
    )
    (directory / "log4j2.properties").write_text(LOGGING)
    java = [
        "java",
        "-Xmx3g",
        "-XX:+UseSerialGC",
        "-Dhive.async.log.enabled=false",
        "-Dfile.encoding=UTF-8",
        "-Duser.timezone=UTC",
        f"-Djava.io.tmpdir={directory}/tmp",
        f"-Dlog4j2.configurationFile={directory}/log4j2.properties",
        *(f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in OPENED),
        *("-cp", classpath),
    ]
    # A map join builds its hash table in a child JVM, which Hive starts as `hadoop jar X.jar CLASS args`.
    hadoop = directory / "hadoop"
    hadoop.write_text(f'#!/bin/sh\nshift 2\nexec {shlex.join(java)} "$@"\n')
    hadoop.chmod(0o755)
    return [
        *java,
        "HiveLite",
        "hive.server2.enable.doAs=false",
        "hive.server2.logging.operation.enabled=false",
        "javax.jdo.option.ConnectionURL=jdbc:derby:memory:metastore;create=true",
        "datanucleus.schema.autoCreateAll=true",
        "hive.metastore.schema.verification=false",
        f"hive.metastore.warehouse.dir=file://{directory}/warehouse",
        f"hive.exec.scratchdir={directory}/scratch",
        f"hadoop.tmp.dir={directory}/tmp",
        f"mapreduce.jobtracker.staging.root.dir={directory}/staging",
        "mapreduce.framework.name=local",
        "fs.defaultFS=file:///",
        f"hadoop.bin.path={hadoop}",
        "hive.auto.convert.join=false",
        "hive.cbo.enable=false",  # pyspark ships no Calcite.
        "hive.exec.counters.pull.interval=20",
        "mapreduce.task.io.sort.mb=16",
        *settings,
    ]
