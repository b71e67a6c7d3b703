"""The exceptions that commands show without a traceback, and text that is safe to show."""

import re


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""

    exit_code = 1


class Refused(UserError):
    """`retrain` found the data, or the only model there is, unfit for use."""

    exit_code = 3


class Busy(UserError):
    """Another command holds the workspace's lock."""

    exit_code = 4


def without_secrets(text: str) -> str:
    """`text` with the user, password and query of any URI in it left out."""
    return re.sub(r"(://[^\s?]*)\?\S*", r"\1", re.sub(r"://\S*@", "://", text))


def one_line(error: BaseException) -> str:
    """The cause of a failure. Of a Java stack trace, that is the innermost exception."""
    if isinstance(error, UserError | OSError):
        return without_secrets(str(error))
    pattern = r"^(?:Caused by: |: )?((?:[\w$]+\.)*\w*(?:Error|Exception): .+)$"
    causes = re.findall(pattern, str(error), re.MULTILINE)
    first_line = str(error).strip().partition("\n")[0]
    return without_secrets(causes[-1] if causes else f"{type(error).__name__}: {first_line}")[:500]
