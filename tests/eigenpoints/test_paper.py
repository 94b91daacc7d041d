from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenrig.core.eigenpoints import features, manifold
from eigenrig.core.eigenpoints.shapes import complete, group_points, mirror_pairs, normalise
from eigenrig.core.eigenpoints.training import in_between, similar_pairs, training_set
from eigenrig.core.eigenpoints.views import Canvas
from eigenrig.core.geometry.pyramid import Pyramid
from eigenrig.core.geometry.sampling import pixel_grid

seeds = st.integers(0, 999)


def coupled_data(seed, point_scale=1.0, noise=0.0):
    """Images and points that are both linear in four hidden values."""
    random = np.random.default_rng(seed)
    hidden = random.normal(size=(200, 4))
    hidden -= hidden.mean(axis=0)
    images = hidden @ random.normal(size=(4, 60)) + noise * random.normal(size=(200, 60))
    return images, point_scale * hidden @ random.normal(size=(4, 10))


@given(seeds)
def test_equations_3_and_5_agree_and_recover_the_points(seed):
    images, points = coupled_data(seed)
    coupled = manifold.coupled_svd(images, points)
    np.testing.assert_allclose(images @ manifold.general_estimator(coupled).T, points, atol=1e-6)
    np.testing.assert_allclose(
        manifold.exact_estimator(coupled), manifold.general_estimator(coupled), atol=1e-6
    )


@given(seeds)
def test_cs_decomposition_shares_its_right_vectors(seed):
    coupled = manifold.coupled_svd(*coupled_data(seed))
    q_f, sigma_f, q_p, sigma_p, v_fp = manifold.cs_decomposition(coupled)
    np.testing.assert_allclose(q_f * sigma_f @ v_fp.T, coupled.u_f, atol=1e-8)
    np.testing.assert_allclose(q_p * sigma_p @ v_fp.T, coupled.u_p, atol=1e-8)
    np.testing.assert_allclose(q_p.T @ q_p, np.eye(4), atol=1e-6)
    np.testing.assert_allclose(sigma_f**2 + sigma_p**2, 1)


def test_equation_4_holds_only_while_the_images_outweigh_the_points():
    def error(scale):
        images, points = coupled_data(0, scale)
        estimator = manifold.approximate_estimator(manifold.coupled_svd(images, points))
        return (images @ estimator.T - points).std() / points.std()

    assert error(0.1) < 0.01 < 0.05 < error(3.0)


def test_roll_off_never_reverses_a_component():
    coupled = manifold.coupled_svd(*coupled_data(0))
    weights = manifold.roll_off(replace(coupled, sigma_cn=coupled.sigma[2]), np.eye(4)).diagonal()
    assert weights == pytest.approx([*(1 - (coupled.sigma[2] / coupled.sigma[:2]) ** 2), 0, 0])


def test_regularisation_helps_on_noisy_images():
    images, points = coupled_data(0)
    coupled, noisy = manifold.coupled_svd(images, points), coupled_data(0, noise=8.0)[0]
    plain, regularised = (
        (noisy @ manifold.exact_estimator(coupled, variance).T - points).std() for variance in (0, 64)
    )
    assert regularised < 0.8 * plain


@pytest.mark.parametrize("count", [30, 200])
def test_ridge_estimator_is_the_same_for_wide_and_tall_data(count):
    images, points = (part[:count] for part in coupled_data(0, noise=1.0))
    wanted = points.T @ images @ np.linalg.inv(images.T @ images + count * 0.5 * np.eye(60))
    np.testing.assert_allclose(manifold.ridge_estimator(images, points, 0.5), wanted, atol=1e-8)


def test_points_that_move_together_make_a_feature():
    random = np.random.default_rng(0)
    parts = np.repeat([[0, 0], [1, 0], [0, 1]], 4, axis=0) + random.normal(0, 0.05, (12, 2))
    shapes = parts + np.repeat(random.normal(0, 0.1, (20, 3, 2)), 4, axis=1)
    assert sorted(group.tolist() for group in group_points(shapes, 3)) == np.arange(12).reshape(3, 4).tolist()


def test_mirror_pairs_come_from_the_shape_alone(head):
    names = head[1].names
    partner = mirror_pairs(normalise(head[1].xy[:1])[0][0])
    swapped = [name[:-1] + "lr"[name[-1] == "l"] if name[-2] == "_" else name for name in names]
    assert [names[index] for index in partner] == swapped
    assert mirror_pairs(normalise(np.random.default_rng(0).normal(size=(1, 30, 2)))[0][0]) is None


def test_missing_points_are_filled_in_from_the_other_shapes(head):
    shapes = head[1].xy[::6].copy()
    shapes[3, 5:12] = np.nan
    assert np.linalg.norm(complete(shapes) - head[1].xy[::6], axis=2)[3, 5:12].mean() < 2


def test_an_in_between_moves_the_picture_with_the_points():
    square = np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])
    canvas, shapes = Canvas.around(square, 16, 1), np.array([square - (0.3, 0), square + np.array([0.3, 0])])

    def spot(shape):
        return np.exp(-((pixel_grid(canvas.size) - canvas.pixels(shape[0])) ** 2).sum(axis=2) / 20).astype(
            "f"
        )

    view, middle = in_between([spot(shape) for shape in shapes], shapes, canvas)
    np.testing.assert_allclose(middle, square)
    np.testing.assert_allclose(view, spot(square), atol=0.05)


def test_in_betweens_join_different_examples_and_are_capped(examples):
    training = training_set(examples)
    pairs = similar_pairs(training, 7)
    assert len(set(pairs)) == 7
    assert all(training.origins[a] != training.origins[b] for a, b in pairs)


@pytest.mark.parametrize("exact", [False, True])
def test_features_are_located_and_their_points_placed(examples, head, greys, exact):
    learned, truth = features.learn_features(training_set(examples), exact=exact), head[1].xy[3]
    xy, locations = learned.estimate(Pyramid(greys[3]), truth + np.array([8, -6]))
    assert np.linalg.norm(xy - truth, axis=1).mean() < 2.5
    assert np.linalg.norm(locations - learned.locations(truth), axis=1).mean() < 2.5
