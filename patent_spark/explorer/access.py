"""Who may reach the explorer: this machine alone, or anyone who has the token."""

import base64
import hmac
import ipaddress
import re
import socket

from patent_spark.errors import UserError

TOKEN_VARIABLE = "PATENT_SPARK_TOKEN"
MIN_TOKEN_CHARACTERS = 16
LOCAL_HOST = re.compile(r"(?i)(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?")


def listen(host: str, port: int, token: str) -> socket.socket:
    """A listening socket. Without a token, only on loopback."""
    if not 0 <= port <= 65_535:
        raise UserError(f"--port cannot be {port}. Give a number from 0 to 65535.")
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        is_local = ipaddress.ip_address(address[0]).is_loopback
        if (token or not is_local) and len(token) < MIN_TOKEN_CHARACTERS:
            raise UserError(
                f"Serving on {host} needs a token of at least {MIN_TOKEN_CHARACTERS} characters "
                f"in {TOKEN_VARIABLE}{', or none' * is_local}. `openssl rand -hex 16` makes one."
            )
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise UserError(
            f"Cannot listen on {host}, port {port}: {getattr(error, 'strerror', error)}. "
            "Give another --port or serve.host."
        ) from None
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def is_local_name(host_header: str) -> bool:
    """Another site can point its own name at 127.0.0.1, but the browser still sends that name."""
    return LOCAL_HOST.fullmatch(host_header) is not None


def has_token(authorization: str, token: str) -> bool:
    """A program sends it as a bearer; a browser as the password of any user."""
    scheme, _, value = authorization.partition(" ")
    given = value.strip().encode("latin-1")
    if scheme.lower() == "basic":
        try:
            given = base64.b64decode(given).partition(b":")[2]
        except ValueError:
            return False
    return hmac.compare_digest(given, token.encode())
