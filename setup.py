"""The package, its command and its profiles. `requirements.txt` pins the tested versions."""

from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="patent-spark",
    version="0.1.0",
    description="Which patents will be licensed, and how soon: survival models on Spark.",
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    python_requires=">=3.11",
    packages=[
        *find_packages(include=["jobs*", "training*", "patent_spark*"]),
        "patent_spark_profiles",
    ],
    package_dir={"patent_spark_profiles": "conf"},
    package_data={"": ["*.yaml", "*.properties", "*.html", "*.css"]},
    entry_points={"console_scripts": ["patent-spark = jobs.cli:main"]},
    install_requires=[
        "boto3>=1.40",
        "delta-spark==4.4.1",
        "deltalake>=1.8,<2",
        "fastavro>=1.12",
        "jinja2>=3.1",
        "lxml>=6",
        "matplotlib>=3.10",
        "mlflow>=3.19,<4",
        "numpy>=2.4,<3",
        "pandas>=2.3,<3",
        "petastorm==0.12.1",
        "psutil>=7",
        "pyarrow>=26",
        "pydantic>=2.12,<3",
        "pyspark==4.2.0",
        "python-calamine>=0.12",
        "python-dateutil>=2.9",
        "pyyaml>=6",
        "s3fs>=2026.9",
        "safetensors>=0.7",
        "scikit-learn>=1.8",
        "sentence-transformers>=6.3",
        "scikit-survival>=0.28",
        "scipy>=1.16",
        "torch>=2.13",
        "transformers>=5",
        "universal-pathlib>=0.3.10",
        # What building and running Horovod needs, so that `install-horovod` is one command.
        "cffi",
        "cloudpickle",
        "pip",
        "setuptools",
        "wheel",
    ],
    extras_require={
        "bench": ["duckdb", "lifelines", "pycox"],
        "dev": ["duckdb", "hypothesis", "mypy", "openpyxl", "pytest", "ruff", "types-PyYAML", "uv"],
    },
)
