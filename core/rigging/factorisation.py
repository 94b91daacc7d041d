"""Learning a head's 3D shape and its modes from markers alone.

First the head is rigid, and each point has its own variance, so the steady points decide the rotation.
Then Gaussian modes take over the rest, by expectation-maximisation with the poses integrated out. The
modes are 3D, so a jaw that swings back is not mistaken for another expression when the head is turned.
"""

from dataclasses import replace

import numpy as np

from ..geometry.procrustes import fit_similarity, invert, radius_of, transform
from ..geometry.spline import squared_distances
from ..pca import fit_pca
from ..points import spread_rows
from .head import POSE, Head, Linearised, Motion, advance, flat_motion, linearise

STAGES = (2, 4, 6, 9, 12)
"""Modes in turn. Given all at once, the spare ones would explain away the errors of the first depths."""
FLAT_ROUNDS, SETTLING_ROUNDS, RIGID_ROUNDS, STAGE_ROUNDS = 6, 2, 14, 2
DOME = 0.35
"""The depth assumed at first, in radii, at one radius from the centre: the subject bulges forwards."""
DEPTH_DOUBT = 0.3
"""Radii by which a point's depth may differ from the dome's: all there is to go by if nothing turns."""
MODE_DEPTH = 0.5
"""How far a point is expected to move in depth, against how far it moves in the picture."""
USUAL_PERSPECTIVE, PERSPECTIVE_DOUBT = 0.5, 0.5
"""Picture widths a focal length: from a long lens to a phone's."""
PERSPECTIVES = (0.02, 3.0)
"""The limits: an 1800 mm lens and a 12 mm one."""
LEAST_NOISE = 2e-3
"""Radii. No marker is trusted more than this, so that exact ones leave the sums well conditioned."""
INDEPENDENT_FRAMES = 10
"""Errors persist from frame to frame, so against the priors a take counts as only this many."""
TURN_EVIDENCE = 0.7
"""The share of the steady points' variance that a rotation in depth must get below to be believed."""
STILL = 0.01
"""Radians by which a head that shows no such evidence is expected to face away."""
LEADING_POINTS = 300
"""The most points that the motion is learnt from, which costs their cube. The others then follow it."""
NEIGHBOUR_DOUBT = 0.05
"""Radii by which the place and the modes of such a follower may differ from those of the nearest leader."""
STEADY_SHARE = 0.3
"""The share of the points that is taken to move only with the head."""


def learn_head(markers: np.ndarray, visible: np.ndarray, mean: np.ndarray) -> Head:
    """Learn from (F, N, 2) markers, with guesses for the hidden ones, and their centred 2D mean shape."""
    if len(mean) <= LEADING_POINTS:
        return _factorise(markers, visible, mean)[0]
    leading = spread_rows(len(mean), LEADING_POINTS)
    head, motion = _factorise(markers[:, leading], visible[:, leading], mean[leading])
    nearest = squared_distances(mean, mean[leading]).argmin(axis=1)
    start = head.mean[nearest] + np.pad(mean - mean[leading][nearest], [(0, 0), (0, 1)])
    head = replace(head, mean=start, modes=head.modes[:, nearest], noise=head.noise[nearest])
    return _fit_points(head, motion, linearise(head, motion, markers, visible, robust=False))


def _fit_points(head: Head, motion: Motion, fit: Linearised) -> Head:
    """Return the head with each point's place and modes fitted by themselves, in a motion that is known."""
    count, size = fit.weights.shape
    causes = np.column_stack([np.ones(count), motion.expression])
    slopes = np.einsum("fnij,fk->nfikj", fit.by_point, causes).reshape(size, 2 * count, -1)
    weighted = slopes.swapaxes(1, 2) * np.repeat(fit.weights.T, 2, axis=1)[:, None]
    prior = np.eye(slopes.shape[2]) * max(count / INDEPENDENT_FRAMES, 1)
    prior /= (NEIGHBOUR_DOUBT * radius_of(head.mean[:, :2])) ** 2
    change = np.linalg.solve(
        weighted @ slopes + prior, weighted @ fit.errors.swapaxes(0, 1).reshape(size, -1, 1)
    )
    change = change.reshape(size, -1, 3).swapaxes(0, 1)
    return replace(head, mean=head.mean + change[0], modes=head.modes + change[1:])


def _factorise(markers: np.ndarray, visible: np.ndarray, mean: np.ndarray) -> tuple[Head, Motion]:
    radius = radius_of(mean)
    guess = np.column_stack([mean, DOME * radius * ((mean**2).sum(axis=1) / radius**2 - 1)])
    least = (LEAST_NOISE * radius) ** 2
    poses, noise = _flat_start(markers, visible, mean, least)
    head, motion = Head(guess, np.zeros((0, *guess.shape)), USUAL_PERSPECTIVE, noise), flat_motion(poses, 0)
    rigid, turned = _fit_rigidly(head, motion, markers, visible, least)
    gain = np.quantile(rigid.noise, STEADY_SHARE) / np.quantile(noise, STEADY_SHARE)
    # Only the steady points can vouch for a turn: one that explains the others is an expression in disguise.
    head, motion = (rigid, turned) if gain < TURN_EVIDENCE else (replace(head, turning=STILL), motion)

    most = min(len(mean) // 2, len(markers) // 3)
    for modes in sorted({min(modes, most) for modes in STAGES}):
        head, motion = _add_modes(head, motion, linearise(head, motion, markers, visible), visible, modes)
        for _ in range(STAGE_ROUNDS):
            head, motion = _refine_modes(head, motion, linearise(head, motion, markers, visible))
            fit = linearise(head, motion, markers, visible)
            head, motion = _refine_mean(head, motion, fit, guess)
            head = replace(head, noise=np.full(len(mean), _variances(fit, visible).mean() + least))
        head = _without_pose(head)
        motion = advance(motion, linearise(head, motion, markers, visible, robust=False).step)
    return head, motion


def steadiness(head: Head) -> np.ndarray:
    """Return (N,) weights, near 1 for the points that move only with the head."""
    return _steady_weights((head.modes[..., :2] ** 2).sum(axis=(0, 2)) + head.noise)


def _flat_start(
    markers: np.ndarray, visible: np.ndarray, mean: np.ndarray, least: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the similarities that the steady points agree on, and each point's variance about them.

    Trusting all points alike at first would let a jaw that opens pass for a nod.
    """
    noise = np.ones(len(mean))
    for _ in range(FLAT_ROUNDS):
        poses = fit_similarity(mean, markers, (visible + 1e-3) / noise)
        rest = transform(invert(poses), markers)
        variances = rest.var(axis=0).mean(axis=1)
        mean, noise = rest.mean(axis=0), variances + np.quantile(variances, STEADY_SHARE) + least
    return poses, noise


def _fit_rigidly(
    head: Head, motion: Motion, markers: np.ndarray, visible: np.ndarray, least: float
) -> tuple[Head, Motion]:
    """Return the rigid head that explains most, with a variance of at least `least` for each point."""
    guess = head.mean
    for index in range(RIGID_ROUNDS):
        fit = linearise(head, motion, markers, visible)
        if index < SETTLING_ROUNDS:
            motion = advance(motion, fit.step)
        else:
            head, motion = _refine_mean(head, motion, fit, guess)
        variances = _variances(fit, visible)
        head = replace(head, noise=variances + np.quantile(variances, STEADY_SHARE) + least)
    return head, motion


def _steady_weights(variances: np.ndarray) -> np.ndarray:
    return 1 / (1 + (variances / (np.quantile(variances, STEADY_SHARE) + 1e-30)) ** 2)


def _variances(fit: Linearised, visible: np.ndarray) -> np.ndarray:
    """Return each point's expected squared error along one axis, once its frame has taken its step."""
    count, size = visible.shape
    by_frame = fit.by_frame.reshape(count, 2 * size, -1)
    squares = fit.errors_after_step.reshape(count, -1) ** 2
    squares += np.einsum("fik,fik->fi", by_frame @ fit.covariance, by_frame)
    return (squares.reshape(count, size, 2).mean(axis=2) * visible).sum(axis=0) / visible.sum(axis=0).clip(1)


def _refine_mean(head: Head, motion: Motion, fit: Linearised, guess: np.ndarray) -> tuple[Head, Motion]:
    """Take a Gauss-Newton step of the mean shape and the perspective, with every frame eliminated."""
    count, size = fit.weights.shape
    by_point = fit.by_point * fit.weights[..., None, None]
    by_lens = (fit.by_perspective * fit.weights[..., None]).reshape(count, 1, -1)
    coupling = np.concatenate(
        [
            (by_point.transpose(0, 1, 3, 2) @ fit.by_frame).reshape(count, 3 * size, -1),
            by_lens @ fit.by_frame.reshape(count, 2 * size, -1),
        ],
        axis=1,
    )
    system = np.zeros((3 * size + 1,) * 2)
    rows = by_point.transpose(1, 3, 0, 2).reshape(size, 3, -1)
    blocks = 3 * np.arange(size)[:, None] + np.arange(3)
    system[blocks[..., None], blocks[:, None]] = rows @ fit.by_point.transpose(1, 0, 2, 3).reshape(
        size, -1, 3
    )
    system[-1, :-1] = system[:-1, -1] = np.einsum("fnij,fni->nj", by_point, fit.by_perspective).ravel()
    system[-1, -1] = np.vdot(by_lens, fit.by_perspective)
    pull = np.r_[np.einsum("fnij,fni->nj", by_point, fit.errors).ravel(), np.vdot(by_lens, fit.errors)]
    whitened = (coupling @ np.linalg.cholesky(fit.covariance)).transpose(1, 0, 2).reshape(len(system), -1)
    system -= whitened @ whitened.T
    pull -= np.einsum("fik,fk->i", coupling, fit.step)

    lens_doubt = PERSPECTIVE_DOUBT if len(head.modes) else 1e-3
    prior = np.r_[np.full(3 * size, (DEPTH_DOUBT * radius_of(guess[:, :2])) ** -2), lens_doubt**-2]
    prior *= max(count / INDEPENDENT_FRAMES, 1)
    pull += prior * np.r_[(guess - head.mean).ravel(), USUAL_PERSPECTIVE - head.perspective]
    # The markers cannot tell the head's own size, place and bearing from its poses, so those stay put.
    gauge = np.linalg.qr(_similarity_motions(head.mean * (1, 1, 0)).reshape(7, -1).T)[0]
    system[:-1, :-1] += 1e3 * system.diagonal()[:-1].mean() * gauge @ gauge.T
    system += np.diag(prior)
    change = np.linalg.solve(system, pull)
    if (lens := np.clip(head.perspective + change[-1], *PERSPECTIVES) - head.perspective) != change[-1]:
        change = np.r_[np.linalg.solve(system[:-1, :-1], pull[:-1] - system[:-1, -1] * lens), lens]
    motion = advance(motion, fit.step - (fit.covariance @ (change @ coupling)[..., None])[..., 0])
    mean = head.mean + change[:-1].reshape(-1, 3)
    return replace(head, mean=mean, perspective=head.perspective + change[-1]), motion


def _add_modes(
    head: Head, motion: Motion, fit: Linearised, visible: np.ndarray, total: int
) -> tuple[Head, Motion]:
    """Start further modes as the principal components of what the head leaves unexplained."""
    rest = ((fit.errors * visible[..., None]) @ motion.rotation[:, :2, :2]) / motion.scale[:, None, None]
    rest = rest.reshape(len(rest), -1)
    pca = fit_pca(rest, count=total - len(head.modes))
    modes = np.zeros((len(pca.modes), *head.mean.shape))
    modes[..., :2] = (pca.modes * pca.deviations[:, None]).reshape(modes[..., :2].shape)
    noise = np.full(len(head.mean), pca.residual / rest.shape[1] + head.noise.min() / 4)
    mean = head.mean + np.pad(pca.mean.reshape(-1, 2), [(0, 0), (0, 1)])
    expression = np.hstack([motion.expression, pca.project(rest) / pca.deviations])
    head = replace(head, mean=mean, modes=np.concatenate([head.modes, modes]), noise=noise)
    return head, replace(motion, expression=expression)


def _refine_modes(head: Head, motion: Motion, fit: Linearised) -> tuple[Head, Motion]:
    """The maximisation step: regress each point's errors on the expressions, in 3D."""
    (count, size), modes = fit.weights.shape, len(head.modes)
    motion = advance(motion, fit.step)
    if not modes:
        return head, motion
    values, doubt = motion.expression, fit.covariance[:, :, POSE:]
    moments = values[:, :, None] * values[:, None] + doubt[:, POSE:]
    by_frame = fit.by_frame.reshape(count, 2 * size, -1)
    errors = fit.errors_after_step.reshape(count, -1, 1)
    expected = (errors * values[:, None] - by_frame @ doubt).reshape(count, size, 2, modes)
    by_point = (fit.by_point * fit.weights[..., None, None]).transpose(0, 1, 3, 2)
    pull = by_point.transpose(1, 2, 0, 3).reshape(size, 3, -1) @ expected.transpose(1, 0, 2, 3).reshape(
        size, -1, modes
    )
    system = (by_point @ fit.by_point).reshape(count, -1).T @ moments.reshape(count, -1)
    system = system.reshape(size, 3, 3, modes, modes).transpose(0, 1, 3, 2, 4).copy()

    # Depth is expected to move with what moves the point in the picture.
    flat = head.modes[..., :2].transpose(1, 0, 2)
    spread = MODE_DEPTH**2 * flat @ flat.transpose(0, 2, 1) + head.noise[:, None, None] * np.eye(modes)
    prior = np.linalg.inv(spread)
    system[:, 2, :, 2] += prior
    pull[:, 2] -= (prior @ head.modes[..., 2].T[..., None])[..., 0]
    system = system.reshape(size, 3 * modes, -1) + np.eye(3 * modes) / head.mean.var()
    change = np.linalg.solve(system, pull.reshape(size, -1, 1)).reshape(size, 3, modes).transpose(2, 0, 1)

    # Giving the expressions unit covariance again spares most of the rounds that plain EM needs.
    root = np.linalg.cholesky(moments.mean(axis=0))
    head = replace(head, modes=np.tensordot(root.T, head.modes + change, 1))
    return head, replace(motion, expression=values @ np.linalg.inv(root).T)


def _without_pose(head: Head) -> Head:
    """Take from each mode the rotation, scaling and shift that it gives the steady points."""
    motions = _similarity_motions(head.mean)
    amounts = np.zeros((len(head.modes), len(motions)))
    for _ in range(8):
        rest = head.modes - np.tensordot(amounts, motions, 1)
        weights = _steady_weights((rest**2).sum(axis=(0, 2)) + head.noise)[:, None]
        weighted = (motions * weights).reshape(len(motions), -1)
        system = weighted @ motions.reshape(len(motions), -1).T
        amounts = head.modes.reshape(-1, head.mean.size) @ weighted.T @ np.linalg.pinv(system, 1e-9)
    return replace(head, modes=head.modes - np.tensordot(amounts, motions, 1))


def _similarity_motions(points: np.ndarray) -> np.ndarray:
    """Return the (7, N, 3) small motions of (N, 3) points that rotate, scale and shift them."""
    axes = np.eye(3)[:, None]
    return np.concatenate([np.cross(axes, points), [points], axes + 0 * points])
