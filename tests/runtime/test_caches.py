import sys

import pytest

from skelight.runtime.caches import fingerprint_of_code

FILES = {
    "my_data.py": "import numpy\nimport my_reader\nfrom my_package import clips",
    "my_reader.py": "",
    "my_package/__init__.py": "",
    "my_package/clips.py": "def load():\n    from .amass import read",
    "my_package/amass.py": "",
    "my_package/unused.py": "",
}


@pytest.mark.parametrize("edited", FILES)
def test_the_fingerprint_follows_imports_and_nothing_else(tmp_path, monkeypatch, edited):
    (tmp_path / "my_package").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    before = fingerprint_of_code(["my_data"])
    (tmp_path / edited).write_text(FILES[edited] + "\nEDITED = True")
    after = fingerprint_of_code(["my_data"])
    sys.modules.pop("my_package", None)
    assert (after == before) == (edited == "my_package/unused.py")


def test_a_missing_module_is_an_error():
    with pytest.raises(ModuleNotFoundError, match=r"skelight\.moved_away"):
        fingerprint_of_code(["skelight.moved_away"])
