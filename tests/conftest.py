import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from polarlens.corpus.text import clean_post
from polarlens.files import read_table
from project import PROJECT, polarlens

os.environ |= {"DVC_NO_ANALYTICS": "1", "MLFLOW_DISABLE_TELEMETRY": "true"}
for inherited in ("MLFLOW_TRACKING_URI", "DVC_ROOT"):
    os.environ.pop(inherited, None)
if os.environ.get("POLARLENS_MIRROR"):
    os.environ["POLARLENS_MIRROR"] = str(PROJECT / os.environ["POLARLENS_MIRROR"])

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    # The longest file starts first, and the other worker does the rest meanwhile.
    items.sort(key=lambda item: item.path.name != "test_pipeline.py")


@pytest.fixture(scope="session")
def mirror():
    if not os.environ.get("POLARLENS_MIRROR"):
        pytest.skip("needs the real data: set POLARLENS_MIRROR")
    return Path(os.environ["POLARLENS_MIRROR"])


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """An otherwise empty working folder with the project's params.yaml."""
    shutil.copy(PROJECT / "params.yaml", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def sample():
    posts = read_table(PROJECT / "data/sample/train/eng.csv")
    return posts.assign(text=posts["text"].map(clean_post))


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, sample):
    import tiny_models

    hausa = read_table(PROJECT / "data/sample/train/hau.csv")["text"]
    return tiny_models.encoder(tmp_path_factory.mktemp("encoder"), [*sample["text"], *hausa])


@pytest.fixture(scope="session")
def tiny_llama(tmp_path_factory, sample):
    import tiny_models

    return tiny_models.llama(tmp_path_factory.mktemp("llama"), sample["text"])


@pytest.fixture(scope="session")
def tiny_bertweet(tmp_path_factory):
    import tiny_models

    return tiny_models.bertweet(tmp_path_factory.mktemp("bertweet"))


@pytest.fixture(scope="session")
def detector_folder(tmp_path_factory, tiny_encoder):
    folder, posts = tmp_path_factory.mktemp("detector"), PROJECT / "data/sample/train/eng.csv"
    polarlens("train", posts, "-o", folder, "--encoder", tiny_encoder, "--learning-rate", 2e-3)
    return folder
