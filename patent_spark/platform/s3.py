"""S3 as boto3 finds it, passed on to the clients that look in fewer places.

s3fs is built on boto3's own lookup. Hadoop, `deltalake` and the executors are told.
"""

import os
from functools import cache
from typing import Any

# Hadoop's own default ends in the environment and the machine's role. The SDK's default chain
# also has profiles, single sign-on and web identity.
HADOOP_CREDENTIAL_PROVIDERS = (
    "org.apache.hadoop.fs.s3a.TemporaryAWSCredentialsProvider",
    "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
    "software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider",
)
PROFILE_VARIABLES = (
    "AWS_PROFILE",
    "AWS_DEFAULT_PROFILE",
    "AWS_CONFIG_FILE",
    "AWS_SHARED_CREDENTIALS_FILE",
)


def hadoop_settings() -> dict[str, str]:
    """The server, and where to look for credentials. None of these is a secret."""
    settings = {"fs.s3a.aws.credentials.provider": ",".join(HADOOP_CREDENTIAL_PROVIDERS)}
    if region := _region():
        settings["fs.s3a.endpoint.region"] = region
    if endpoint := _endpoint():
        settings |= {"fs.s3a.endpoint": endpoint, "fs.s3a.path.style.access": "true"}
    return settings


def deltalake_options() -> dict[str, str]:
    """The server and the current keys. boto3 renews those that are about to expire."""
    options = _server() | _keys()
    return options | ({"AWS_ALLOW_HTTP": "true"} if _endpoint().startswith("http:") else {})


def executor_environment() -> dict[str, str]:
    """Fixed keys are handed on. Keys that expire are not: an executor fetches its own."""
    from botocore.credentials import RefreshableCredentials

    variables = {
        name: value
        for name, value in os.environ.items()
        # Each container has an address of its own for its role.
        if name.startswith("AWS_") and not name.startswith("AWS_CONTAINER_")
    }
    if not isinstance(_session().get_credentials(), RefreshableCredentials):
        # A profile that is named but absent is an error, even beside keys.
        variables = {n: v for n, v in variables.items() if n not in PROFILE_VARIABLES} | _keys()
    return variables | _server()


@cache
def _session() -> Any:
    import botocore.session

    return botocore.session.get_session()


def _keys() -> dict[str, str]:
    if not (credentials := _session().get_credentials()):
        return {}
    keys = credentials.get_frozen_credentials()
    variables = {"AWS_ACCESS_KEY_ID": keys.access_key, "AWS_SECRET_ACCESS_KEY": keys.secret_key}
    return variables | ({"AWS_SESSION_TOKEN": keys.token} if keys.token else {})


def _server() -> dict[str, str]:
    region = dict.fromkeys(("AWS_REGION", "AWS_DEFAULT_REGION"), _region())
    return {n: v for n, v in (region | {"AWS_ENDPOINT_URL": _endpoint()}).items() if v}


def _region() -> str:
    return os.environ.get("AWS_REGION") or _session().get_config_variable("region") or ""


def _endpoint() -> str:
    """The URL of an S3-compatible server; empty for Amazon's own."""
    from botocore.configprovider import ConfiguredEndpointProvider

    configs = _session().full_config, _session().get_scoped_config()
    return ConfiguredEndpointProvider(*configs, client_name="s3").provide() or ""
