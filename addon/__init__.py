"""Eigenrig in Blender: Blender data to arrays and back, operators and panels.

Each module in `_NAMES` lists its `CLASSES`, and may have `register` and `unregister` for the rest.
Nothing heavy is imported until an operator runs.
"""

import atexit
from importlib import import_module
from types import ModuleType

import bpy

# In the order of their panels.
_NAMES = (
    "job",
    "views",
    "opening",
    "demo",
    "panel",
    "dots",
    "tracking",
    "corrections",
    "tracking_panel",
    "model",
    "puppet",
    "placers",
    "eigenpoints",
    "eigenpoints_library",
    "eigenpoints_panel",
    "morph_object",
    "morph_settings",
    "morph",
    "morph_panel",
    "inbetween_settings",
    "inbetween",
    "grease",
    "inbetween_panel",
    "puppet_keys",
    "rig_panel",
    "rig_poses",
    "rig_drive",
    "bones",
    "exchange",
)


def _modules() -> list[ModuleType]:
    return [import_module(f".{name}", __name__) for name in _NAMES]


def register() -> None:
    for module in _modules():
        for cls in module.CLASSES:
            bpy.utils.register_class(cls)
        if hasattr(module, "register"):
            module.register()
    # Blender as a Python module hangs at exit while an add-on is registered. It disables extensions itself.
    if not __name__.startswith("bl_ext."):
        atexit.register(unregister)


def unregister() -> None:
    atexit.unregister(unregister)
    for module in reversed(_modules()):
        if hasattr(module, "unregister"):
            module.unregister()
        for cls in reversed(module.CLASSES):
            bpy.utils.unregister_class(cls)
