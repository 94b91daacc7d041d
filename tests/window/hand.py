"""A hand on the mouse of a real Blender, started with --enable-event-simulate.

Everything here is a generator: a yield hands control back to Blender for that many seconds.
"""

import os
import shutil
import time

import bpy

ROW = 20
"""Pixels: the height of a button."""


def window():
    return bpy.context.window_manager.windows[0]


def area(kind):
    return next(each for each in window().screen.areas if each.type == kind)


def region(kind, part="WINDOW"):
    return next(each for each in area(kind).regions if each.type == part)


def centre(kind):
    view = region(kind)
    return view.x + view.width // 4, view.y + view.height // 2


def event(kind, value, place, **modifiers):
    window().event_simulate(kind, value, x=round(place[0]), y=round(place[1]), **modifiers)
    yield 0.02
    yield 0.0


def move(place):
    yield from event("MOUSEMOVE", "NOTHING", place)


def press(key, place, **modifiers):
    yield from move(place)
    yield from event(key, "PRESS", place, **modifiers)
    yield from event(key, "RELEASE", place, **modifiers)


def drag(places):
    yield from move(places[0])
    yield from event("LEFTMOUSE", "PRESS", places[0])
    for place in places[1:]:
        yield from move(place)
    yield from event("LEFTMOUSE", "RELEASE", places[-1])


def until(done, seconds=200):
    end = time.monotonic() + seconds
    while not done():
        assert time.monotonic() < end, f"still waiting after {seconds} s"
        yield 0.1


def idle():
    yield from until(lambda: not list(window().modal_operators))


def command_under_pointer(kind):
    """Return the Python of the button under the pointer; Blender tells nothing else about its buttons."""
    with bpy.context.temp_override(window=window(), area=area(kind), region=region(kind, "UI")):
        if not bpy.ops.ui.copy_python_command_button.poll():
            return ""
        bpy.ops.ui.copy_python_command_button()
    return bpy.context.window_manager.clipboard


_heights = {}


def find_button(kind, operator, argument="", across=0.3):
    """Move down an editor's sidebar, at this share of its width, to an operator's button."""
    side = region(kind, "UI")
    x, top = side.x + across * side.width, side.y + side.height
    seen = [
        y
        for (editor, text), y in _heights.items()
        if editor == kind and operator in text and argument in text
    ]
    # Each move costs a redraw, and the next button is most often a little below the last one.
    last = _heights.get((kind, "last"), top)
    below, above = range(last - ROW, side.y, -ROW), range(last, top, ROW)
    nearby = sorted([*below, *above], key=lambda y: last - y if y < last else 2 * (y - last))
    for y in (*seen, *nearby, *(y - ROW // 2 for y in nearby)):
        yield from move((x, y))
        command = command_under_pointer(kind)
        _heights[kind, command] = y
        if f".{operator}(" in command and argument in command:
            _heights[kind, "last"] = y
            return x, y
    raise AssertionError(f"the sidebar of {kind} shows no button for {operator}({argument})")


def click(kind, operator, argument="", across=0.3):
    place = yield from find_button(kind, operator, argument, across)
    yield from press("LEFTMOUSE", place)


def browse(path):
    """Wait for a file browser, and confirm it on this path. Return the file name that it offered."""
    windows = bpy.context.window_manager.windows
    yield from until(lambda: len(windows) == 2 and windows[1].screen.areas[0].spaces.active.params)
    browser = windows[1]
    fields = browser.screen.areas[0].spaces.active.params
    offered = fields.filename
    fields.directory, fields.filename = os.fsencode(path.parent), path.name
    yield 1.0
    for kind, value in (("MOUSEMOVE", "NOTHING"), ("RET", "PRESS")):
        browser.event_simulate(kind, value, x=browser.width // 2, y=browser.height // 4)
        yield 0.3
    yield from until(lambda: len(windows) == 1)
    yield 0.3
    return offered


def shot(name):
    """Copy Xvfb's screen, if EIGENRIG_SCREEN names its file, to NAME.xwd beside it."""
    if screen := os.environ.get("EIGENRIG_SCREEN"):
        yield 1.0
        shutil.copy(screen, screen.replace("Xvfb_screen0", f"{name}.xwd"))
