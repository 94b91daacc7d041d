"""One character turns into the other while both perform: `python -m demo_scenes.morph_demo OUT.blend`.

No point is placed by hand. The file holds both clips with the points that were found, and a live morph.
"""

import bpy

from . import TAKES
from .saving import save_demo

FRAMES = 41
"""Long enough for the two heads to turn opposite ways and back."""


def build_demo(frames: int = FRAMES) -> bpy.types.Object:
    """Build the demo in the current scene, with the add-on registered. Returns the live morph."""
    scene = bpy.context.scene
    settings = scene.eigenrig_morph
    settings.source, settings.target = (bpy.data.movieclips.load(str(TAKES / f"{n}1.mp4")) for n in "ab")
    scene.active_clip = settings.source
    for result in ("POINTS", "LIVE"):
        bpy.ops.eigenrig.morph(result=result, count=frames, ease=True)
    scene.frame_set((frames + 1) // 2)
    return bpy.context.view_layer.objects.active


if __name__ == "__main__":
    save_demo(lambda _: build_demo(), __doc__)
