"""Lets a device that is written in Python pass on the calls that it leaves alone, in C."""

from collections.abc import Collection

from pymupdf import mupdf

from pagemill.formats.pdf.hidden_text.text_objects import Raw

TEXT_CALLS = ("fill_text", "stroke_text", "clip_text", "clip_stroke_text", "ignore_text")
TILE_CALLS = ("begin_tile", "end_tile")
OTHER_CALLS = (
    *("fill_path", "stroke_path", "fill_shade", "fill_image", "fill_image_mask"),
    *("clip_path", "clip_stroke_path", "clip_image_mask", "pop_clip"),
    *("begin_mask", "end_mask", "begin_group", "end_group"),
    *("begin_layer", "end_layer", "begin_structure", "end_structure"),
    *("render_flags", "set_default_colorspaces"),
)
_DEVICE_BYTES = 4096  # more than MuPDF's structure takes


def pass_on(calls: Collection[str], device: Raw, target: Raw) -> None:
    """Forwards these calls to `target` with the functions of MuPDF's passthrough device."""
    forwarding = mupdf.fz_new_passthrough_device_of_size(target, _DEVICE_BYTES)
    own, onward, functions = device.m_internal, target.m_internal, forwarding.m_internal
    own.passthrough, own.hints, own.flags = onward, onward.hints, onward.flags
    for call in calls:
        setattr(own, call, getattr(functions, call))
    functions.close_device = None  # it is dropped unused
