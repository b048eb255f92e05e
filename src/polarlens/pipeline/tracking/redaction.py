"""Take passwords and keys out of what is printed or logged."""

import os
import re
from urllib.parse import unquote

from polarlens.errors import PolarlensError

_USER = re.compile(r"//[^/\s]*@")
_NAMED = re.compile(r"""(?i)((?:password|pwd|token|key)=|--[\w-]*(?:token|key)', ')([^&;\s'"]+)""")


def without_secrets(text: str) -> str:
    """Drop the user and password from each URI, and the key from a query or a listed command."""
    return _NAMED.sub(r"\1***", _USER.sub("//", text))


def describe(error: BaseException) -> str:
    """Describe an error in one line, without the password of MLflow's URI."""
    kind = "" if isinstance(error, PolarlensError) else f"{type(error).__name__}: "
    text = without_secrets(f"{kind}{error}")
    # A malformed URI is quoted in pieces, which no pattern would know for a password.
    user = os.environ.get("MLFLOW_TRACKING_URI", "").rpartition("@")[0].split("//", 1)[-1]
    password = user.partition(":")[2]
    for piece in re.findall(r"\w+", f"{password} {unquote(password)}"):
        text = re.sub(rf"(?i)\b{piece}\b", "***", text)
    return " ".join(text.split())[:300]
