import pytest

from asmvm.machine.fast import replay, stretches


@pytest.fixture(scope="module")
def replay_in_short_loops():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stretches, "WARM_UP", 60)
        patch.setattr(replay, "SIGHTINGS", 2)
        yield
