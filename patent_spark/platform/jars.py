"""Fetches Delta Lake's JARs once, with the resolver that ships inside Spark."""

import subprocess
import sys
import tempfile
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from patent_spark.errors import UserError
from patent_spark.platform.console import step
from patent_spark.platform.prerequisites import cache_folder, java_command

S3_ARTIFACTS = (
    "org.apache.hadoop:hadoop-aws:3.5.0",
    "software.amazon.awssdk:bundle:2.35.4",
    "software.amazon.s3.analyticsaccelerator:analyticsaccelerator-s3:1.3.1",
)


def delta_jars() -> list[Path]:
    """The two JARs that tables by path need. Their other dependencies are already in Spark."""
    spark_series = ".".join(version("pyspark").split(".")[:2])
    artifacts = (f"delta-spark_{spark_series}_2.13", "delta-storage")
    return [cached_jar("io.delta", artifact, version("delta-spark")) for artifact in artifacts]


def s3_jars() -> list[Path]:
    """What `s3a://` needs with the Hadoop inside Spark. One is 690 MB, so they wait for a use."""
    return [cached_jar(*coordinates.split(":")) for coordinates in S3_ARTIFACTS]


def cached_jar(group: str, artifact: str, release: str) -> Path:
    """The path of one Maven artifact, fetched if the cache lacks it."""
    jar = cache_folder() / "jars" / f"{artifact}-{release}.jar"
    if jar.exists():
        return jar
    jar.parent.mkdir(parents=True, exist_ok=True)
    pyspark = find_spec("pyspark")
    assert pyspark is not None and pyspark.origin is not None
    ivy = next(Path(pyspark.origin).with_name("jars").glob("ivy-*.jar"))
    with step(f"Fetching {jar.name} (once)"), tempfile.TemporaryDirectory(dir=jar.parent) as temp:
        fetched = Path(temp, jar.name)
        resolve = ["-dependency", group, artifact, release, "-notransitive", "-confs", "default"]
        keep = ["-types", "jar", "-cache", temp, "-retrieve", f"{temp}/[artifact]-[revision].jar"]
        subprocess.run([java_command(), "-jar", ivy, *resolve, *keep], capture_output=True)
        if not fetched.exists():
            raise UserError(
                f"Could not fetch {group}:{artifact}:{release}. Check the network, or copy "
                f"{jar.name} from your Maven mirror into {jar.parent}."
            )
        fetched.rename(jar)
    return jar


if __name__ == "__main__":  # the value for spark-submit's --jars
    print(*delta_jars(), *(s3_jars() if "s3" in sys.argv else []), sep=",")
