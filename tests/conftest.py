import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    if "OCCUSIM_DATA" not in os.environ:
        pytest.skip("OCCUSIM_DATA does not name the folder of field data")
    return Path(os.environ["OCCUSIM_DATA"])
