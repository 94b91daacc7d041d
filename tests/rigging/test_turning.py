import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from eigenrig.core.rigging.turning import expression_alone, without_turning

ROWS = np.arange(120)


def upset(seed, degrees=20):
    """Three points that a smile moves, and that slide as the head turns. The last one also jitters."""
    random = np.random.default_rng(seed)
    yaw, smile = np.radians(degrees) * np.sin(ROWS / 7), np.sin(ROWS / 3.1).clip(0)[:, None] ** 2
    own = smile[..., None] * random.uniform(1, 2, (3, 2))
    values = own + np.multiply.outer(yaw + 2 * yaw**2, random.uniform(-2, 2, (3, 2)))
    values[:, 2] += random.normal(0, 0.05, (len(ROWS), 2))
    return values, Rotation.from_rotvec(np.outer(yaw, (0, 1, 0))).as_matrix(), smile, own


@given(st.integers(0, 10_000))
def test_what_follows_the_turn_goes_and_the_expression_stays(seed):
    values, rotation, smile, own = upset(seed)
    cleaned, noise = expression_alone(values, rotation, ROWS, smile)
    for result in (cleaned, without_turning(values, rotation, ROWS)):
        assert np.std(result - own) < 0.3 * np.std(values - own) + 0.02
    assert np.median(np.abs(cleaned - own)) < 0.06 and noise[2] > 0.04**2


def test_a_head_that_hardly_turns_takes_none_of_the_expression():
    _, rotation, _, _ = upset(0, degrees=0.3)
    values = np.sin(ROWS / 7)[:, None, None]
    assert np.ptp(without_turning(values, rotation, ROWS)) > 0.95 * np.ptp(values)
