"""In-betweens against FFmpeg's minterpolate and DIS flow: `python -m benchmarks.inbetween [PART ...]`."""

import argparse
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

import av
import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from demo_scenes import TAKES
from eigenrig.core.footage import Pictures, open_footage
from eigenrig.core.inbetweening import Reel, Shot, Spacing

from .common import DATA
from .inbetween_peers import PEERS, Method, filtered
from .inbetween_shots import STEP, drawn_shot, head_shots, line_distance, warped_shot

Frames = Sequence[np.ndarray | None]
HELD_OUT = 100
"""The first seed: lower ones were looked at while the defaults were chosen."""


def eigenrig(keys: Sequence[np.ndarray], between: int, paths: str = "arc") -> list[np.ndarray]:
    with threadpool_limits(1):
        return list(Shot(Reel.of([Pictures(keys)], between=between, step=1), Spacing(paths=paths)).frames())


def psnr(pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> float:
    return float(10 * np.log10(255**2 / np.mean([cv2.norm(a, b, cv2.NORM_L2SQR) / a.size for a, b in pairs])))


def lines(pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> float:
    return float(np.mean([line_distance(a, b) for a, b in pairs]))


def compare(
    title: str,
    shots: Iterable[Frames],
    ours: Method = eigenrig,
    scores: Sequence[Callable] = (psnr,),
    step: int = STEP,
) -> None:
    """Print each method's mean score over the shots, and that of the better peer on each shot."""
    methods: Mapping[str, Method] = {"Eigenrig": ours, **PEERS}
    table = []
    for shot in shots:
        made = (method(shot[::step], step - 1) for method in methods.values())  # type: ignore[arg-type]
        pairs = (
            [(a, b) for i, (a, b) in enumerate(zip(frames, shot)) if i % step and b is not None]
            for frames in made
        )
        table.append([[score(own) for score in scores] for own in pairs])
    for score, values in zip(scores, np.moveaxis(table, 2, 0)):
        best = values[:, 1:].max(axis=1) if score is psnr else values[:, 1:].min(axis=1)
        cells = ", ".join(f"{name} {mean:.2f}" for name, mean in zip(methods, values.mean(axis=0)))
        print(f"{title}, {score.__name__} of {len(values)} shots: {cells}; better peer {best.mean():.2f}")
        print("  each shot against its better peer:", np.round(values[:, 0] - best, 1), flush=True)


def photographs() -> None:
    stills = [
        (sorted((DATA / "london").glob("*.jpg"))[3], 1),
        (DATA / "other/bigbuckbunny.mp4", 100),
        (DATA / "other/cat.mp4", 1),
    ]
    photos = [open_footage(path).frame(number).rgb() for path, number in stills]
    for title, options in (
        ("100 px", {}),
        ("140 px", {"apart": 140}),
        ("100 px, occluder", {"occluder": True}),
    ):
        shots = (warped_shot(photo, HELD_OUT + i, **options) for i, photo in enumerate(photos))  # type: ignore[arg-type]
        # The peers are slow, and the middle is the hardest frame.
        compare(
            f"Photographs, {title}",
            (shot[::4] for shot in shots),
            partial(eigenrig, paths="straight"),
            step=2,
        )


def heads() -> None:
    compare("Heads, even timing", (shot[::2] for take in ("a1", "b2") for shot in head_shots(take)), step=4)


def takes() -> None:
    shots = (
        [frame.rgb() for frame in open_footage(path).read(range(1, 66, 2))]
        for path in sorted(TAKES.glob("*.mp4"))
    )
    compare("Demo takes, their own timing", shots, step=4)


def drawings() -> None:
    compare("Drawings", (drawn_shot(HELD_OUT + i)[::2] for i in range(18)), scores=(psnr, lines), step=4)


def real() -> None:
    spans = {"bigbuckbunny.mp4": 30, "cat.mp4": 40, "teddy.mp4": 60, "thanks.mkv": 20, "ios9.mov": 1}
    shots = (
        [frame.rgb() for frame in open_footage(DATA / "other" / name).read(range(first, first + 9))]
        for name, first in spans.items()
    )
    compare("Real clips, every second frame", shots, step=2)


def speed() -> None:
    """Time both in memory, each on the pixels that it works in."""
    clip = open_footage(DATA / "other/bigbuckbunny.mp4").read(range(36, 49))
    keys = [cv2.resize(frame.rgb(), (1920, 1080), interpolation=cv2.INTER_CUBIC) for frame in clip]
    eigenrig(keys[:2], 1)
    for between, chosen in ((1, keys), (3, keys[:7]), (7, keys[::4])):
        planar = [av.VideoFrame.from_ndarray(key, "rgb24").reformat(format="yuv420p") for key in chosen]
        rates = []
        for run in (partial(eigenrig, chosen, between), partial(filtered, planar, between)):
            start, busy = time.perf_counter(), time.process_time()
            run()
            made = (len(chosen) - 1) * between
            rates += [made / (time.perf_counter() - start), made / (time.process_time() - busy)]
        print(
            f"1080p, {between} between: {rates[0]:.1f} new frames a second against {rates[2]:.1f}, "
            f"{rates[0] / rates[2]:.1f} times; for each core-second, {rates[1] / rates[3]:.1f} times",
            flush=True,
        )


def main() -> None:
    parts = {part.__name__: part for part in (photographs, heads, takes, drawings, real, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)} (default: all)")
    for name in parser.parse_args().parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
