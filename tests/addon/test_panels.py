"""Every panel, drawn by Blender's own layout code with all its sections open."""

from types import SimpleNamespace

import pytest


class Unfolded:
    """The layout of a menu, the only one that Blender makes without a window. A menu cannot fold."""

    def __init__(self, layout):
        vars(self)["layout"] = layout

    def __getattr__(self, name):
        return getattr(self.layout, name)

    def __setattr__(self, name, value):
        setattr(self.layout, name, value)

    def panel(self, idname, *, default_closed):
        assert default_closed, idname
        return self.layout.row(), self.layout.column()


def leaves(items):
    for item in items:
        yield from leaves(item["items"]) if "items" in item else [item]


def draw_all(blender, clip=None):
    """Return the controls of each panel that shows, by the panel's name."""
    context, drawn = blender.context, {}
    window = context.window_manager.windows[0]
    area = window.screen.areas[0]
    for name in (name for name in dir(blender.types) if name.startswith("EIGENRIG_PT_")):
        panel = getattr(blender.types, name)
        area.type = panel.bl_space_type
        if area.type == "CLIP_EDITOR":
            area.spaces.active.clip = clip
        side = next(region for region in area.regions if region.type == "UI")
        with context.temp_override(window=window, area=area, region=side):
            if not hasattr(panel, "poll") or panel.poll(context):
                layout = context.window_manager.popmenu_begin__internal("").layout
                panel.draw(SimpleNamespace(layout=Unfolded(layout)), context)
                drawn[name] = [
                    item for item in leaves(layout.introspect()) if {"operator", "rna"} & set(item)
                ]
    return drawn


@pytest.fixture
def busy(project):
    """A file in which every panel has something to show."""
    ops, scene, clip = project.ops.eigenrig, project.context.scene, project.data.movieclips["take.mp4"]
    clip.tracking.tracks.active = clip.tracking.tracks[0]
    scene.eigenrig_drive.rig = project.context.object
    ops.add_pose()
    ops.play_with(player="HAND")
    scene.eigenrig_morph.target = project.data.movieclips["other.mp4"]
    scene.eigenrig_morph.regions.add().name = "Eyes"
    ops.morph_add_clip()
    scene.eigenrig_inbetween.ease, scene.eigenrig_inbetween.timing = "CURVE", "SLOW"
    project.ops.object.grease_pencil_add()
    return project


def test_an_empty_file_offers_a_clip_or_the_demo(blender):
    drawn = draw_all(blender)
    for name in ("EIGENRIG_PT_status", "EIGENRIG_PT_view_clip"):
        offered = {item.get("operator") for item in drawn[name]}
        assert {"bpy.ops.eigenrig.open_clip()", "bpy.ops.eigenrig.load_demo()"} <= offered


@pytest.mark.parametrize("clip", ["take.mp4", "other.mp4"])
def test_every_panel_draws(busy, capfd, clip):
    drawn = draw_all(busy, busy.data.movieclips[clip])
    assert set(drawn) == {name for name in dir(busy.types) if name.startswith("EIGENRIG_PT_")}
    # Blender only prints that a layout names a missing property or operator.
    printed = "".join(capfd.readouterr())
    assert not any(fault in printed for fault in ("not found", "unknown operator", "Traceback")), printed
    assert all(drawn.values())


def test_a_button_passes_on_the_panels_settings(project):
    project.context.scene.eigenrig_track.count, project.context.scene.eigenrig_model.modes = 7, 5
    drawn = draw_all(project, project.data.movieclips["take.mp4"])
    assert "count=7" in drawn["EIGENRIG_PT_track"][0]["operator"]
    assert any("modes=5" in item.get("operator", "") for item in drawn["EIGENRIG_PT_model"])
