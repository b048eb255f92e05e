"""What the tests of the readers share."""

import json

from polarlens.readers.posts import PostFile
from polarlens.readers.records import ReadOptions

MARCH_14 = "2026-03-14T00:00:00Z"
SECONDS = 1773446400  # the same moment


def opened(folder, content, name="posts.csv", **options):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return PostFile(folder / name, ReadOptions(**options))


def rows(file):
    return [(post.id, post.date, post.text) for post in file]


def texts(file):
    return [post.text for post in file]


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)
