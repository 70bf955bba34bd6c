"""Every test works in a folder of its own."""

import pytest

pytest.register_assert_rewrite("support", "plotfiles")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
