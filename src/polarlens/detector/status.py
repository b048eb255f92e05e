"""What became of a post."""

from enum import StrEnum


class Status(StrEnum):
    SCORED = "scored"
    SHORTENED = "shortened"  # scored, but an encoder read only its beginning
    EMPTY = "empty"
    DELETED = "deleted"
    OTHER_LANGUAGE = "other_language"


HAS_SCORE = [Status.SCORED, Status.SHORTENED]
