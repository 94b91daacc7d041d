"""The puppet: a model as a mesh with shape keys, standing before a camera that frames the clip.

Puppet and camera are children of one empty, the stage. On it the picture is upright in the XZ plane.
"""

import json
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.props import PointerProperty, StringProperty
from bpy.types import Context, MovieClip, Object, Operator, PropertyGroup, Scene, ShapeKey

from ..core.appearance.performance import MAX_VALUE, Performance
from ..core.errors import InputError
from ..core.geometry.procrustes import scale_of
from . import store
from .animation import write_curve
from .clips import scene_frame, size_of
from .puppet_material import LIGHTING, build_material
from .stage import PICTURE_SIDE, free_x, render_through, stage_camera


class EigenrigPuppet(PropertyGroup):
    """What makes an object a puppet. It also holds the model file."""

    clip: PointerProperty(type=MovieClip, name="Clip", description="The clip that the puppet plays")
    camera: PointerProperty(
        type=Object, name="Camera", description="The camera that lines it up with the clip"
    )


def is_puppet(candidate: Object | None) -> bool:
    return candidate is not None and candidate.type == "MESH" and store.has_file(candidate.eigenrig_puppet)


def current_puppet(context: Context) -> Object | None:
    """Return the active object if it is a puppet, else the scene's latest."""
    if is_puppet(active := context.view_layer.objects.active):
        return active
    return max(filter(is_puppet, context.scene.objects), key=lambda o: o.session_uid, default=None)


def find_puppet(context: Context, name: str = "") -> Object:
    if name and not is_puppet(bpy.data.objects.get(name)):
        raise InputError(f"There is no puppet named {name!r}")
    if puppet := bpy.data.objects[name] if name else current_puppet(context):
        return puppet
    raise InputError("The scene has no puppet; press Build Puppet first")


def puppet_property() -> Any:
    description = "Name of the puppet; the active or latest one when empty"
    return StringProperty(name="Puppet", description=description, options={"SKIP_SAVE"})


def has_puppet(operator: type[Operator], context: Context) -> bool:
    operator.poll_message_set("Build a puppet first")
    return current_puppet(context) is not None


def stored_names(puppet: Object) -> list[str]:
    """Return the track of each vertex."""
    return json.loads(puppet.data["eigenrig_tracks"])


def model_keys(puppet: Object) -> list[ShapeKey]:
    """Return the shape key of each of the model's keys: by name, or by place if it was renamed."""
    names, keys = json.loads(puppet.data["eigenrig_keys"]), puppet.data.shape_keys
    blocks = dict(keys.key_blocks.items()) if keys else {}
    renamed = {i - 1: key for i, key in enumerate(blocks.values()) if key.name not in names}
    found = [blocks.get(name) or renamed.get(i) for i, name in enumerate(names)]
    if None in found or not keys:
        raise InputError(f"Some shape keys of {puppet.name} have been deleted; build it again")
    return found


def unit_of(clip: MovieClip) -> float:
    """Return the scene units to a pixel of the clip."""
    return PICTURE_SIDE / max(size_of(clip))


def upright(xy: np.ndarray) -> np.ndarray:
    """Return (..., 2) directions in the picture as (..., 3) directions on the stage."""
    return np.stack([xy[..., 0], np.zeros(xy.shape[:-1]), -xy[..., 1]], axis=-1)


def add_puppet(
    context: Context, clip: MovieClip, model: Path, atlas: Path, layout: dict[str, list]
) -> Object:
    """Add the puppet of a model file to the scene, with its stage and camera, clear of other objects."""
    name = Path(clip.name).stem
    stage = bpy.data.objects.new(f"{name} Stage", None)
    stage.location.x, stage.empty_display_size = free_x(context.scene), PICTURE_SIDE / 20
    camera = stage_camera(f"{name} Camera")
    puppet = _mesh_object(f"{name} Puppet", model, np.array(layout["uv"]), unit_of(clip))
    for property_name, value in zip(LIGHTING, (1.0, 0.0)):
        puppet[property_name] = value
    puppet.data.materials.append(build_material(puppet, atlas, layout))
    puppet.parent = camera.parent = stage
    puppet.eigenrig_puppet.camera = camera
    store.store_file(puppet.eigenrig_puppet, model)
    for added in (stage, camera, puppet):
        context.scene.collection.objects.link(added)
    return puppet


def animate(puppet: Object, clip: MovieClip, performance: Performance) -> None:
    """Key the puppet to play a performance on the frames of `clip`, and put that clip behind it."""
    frames, keys = scene_frame(clip, performance.frames), puppet.data.shape_keys
    for key, values in zip(model_keys(puppet), performance.values.T):
        write_curve(keys, key.path_from_id("value"), frames, values)
    location = upright(performance.poses[:, :, 2] - (np.array(size_of(clip)) - 1) / 2) * unit_of(clip)
    for axis in (0, 2):
        write_curve(puppet, "location", frames, location[:, axis], axis)
    write_curve(puppet, "rotation_euler", frames, performance.roll, 1)
    scale = scale_of(performance.poses) * unit_of(clip) / puppet.data["eigenrig_unit"]
    for axis in range(3):
        write_curve(puppet, "scale", frames, scale, axis)
    for name, values in zip(LIGHTING, performance.lighting.T):
        write_curve(puppet, f'["{name}"]', frames, values)
    puppet.eigenrig_puppet.clip = clip
    if camera := puppet.eigenrig_puppet.camera:
        backgrounds = camera.data.background_images
        background = backgrounds[0] if backgrounds else backgrounds.new()
        background.source, background.clip, background.alpha = "MOVIE_CLIP", clip, 1.0


def set_up_scene(scene: Scene, puppet: Object, frames: np.ndarray) -> None:
    """Make the scene render the puppet as the clip shows it on these frames."""
    clip, camera = puppet.eigenrig_puppet.clip, puppet.eigenrig_puppet.camera
    render_through(scene, camera, size_of(clip), *scene_frame(clip, frames[[0, -1]]).tolist())


def _mesh_object(name: str, model: Path, uv: np.ndarray, unit: float) -> Object:
    with np.load(model) as arrays:
        mean, modes = upright(arrays["mean_shape"]) * unit, upright(arrays["shape_modes"]) * unit
        # Reversed, so that the faces look at the camera.
        triangles, key_names = arrays["triangles"][:, ::-1], arrays["key_names"].tolist()
        names = arrays["names"].tolist()
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(mean.tolist(), [], triangles.tolist())
    mesh.uv_layers.new().uv.foreach_set("vector", uv[triangles].astype(np.float32).ravel())
    mesh["eigenrig_unit"] = unit
    mesh["eigenrig_tracks"], mesh["eigenrig_keys"] = json.dumps(names), json.dumps(key_names)
    puppet = bpy.data.objects.new(name, mesh)
    puppet.shape_key_add(name="Basis")
    for key_name, mode in zip(key_names, modes):
        key = puppet.shape_key_add(name=key_name, from_mix=False)
        key.data.foreach_set("co", (mean + mode).astype(np.float32).ravel())
        key.slider_min, key.slider_max, key.value = -MAX_VALUE, MAX_VALUE, 0
    return puppet


def register() -> None:
    Object.eigenrig_puppet = PointerProperty(type=EigenrigPuppet)


def unregister() -> None:
    del Object.eigenrig_puppet


CLASSES = (EigenrigPuppet,)
