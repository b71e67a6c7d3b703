"""Fetches Delta Lake's JARs once, with the resolver that ships inside Spark."""

import subprocess
import tempfile
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from patent_spark.errors import UserError
from patent_spark.platform.console import step
from patent_spark.platform.prerequisites import cache_folder, java_command


def delta_jars() -> list[Path]:
    """The two JARs that tables by path need. Their other dependencies are already in Spark."""
    spark_series = ".".join(version("pyspark").split(".")[:2])
    artifacts = (f"delta-spark_{spark_series}_2.13", "delta-storage")
    return [cached_jar("io.delta", artifact, version("delta-spark")) for artifact in artifacts]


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
