"""How much of a picture, a chart or a diagram is seen."""

from pagemill.document import Box
from pagemill.formats.pptx.geometry import Transform
from pagemill.formats.pptx.hiding.colours import CONTRAST
from pagemill.formats.pptx.hiding.scene import Scene
from pagemill.formats.pptx.markup import Element, child, number

STEPS = 6  # along each side, between the points that are tried
SPECK = 1.5  # points; a picture that is shown smaller shows nothing
LEVEL = 0.5  # points by which a side may slant
ENOUGH = 20.0  # square points; a smaller overlap hides no word


def is_unseen(shape: Element, where: Transform, scene: Scene) -> bool:
    """For a shape with no text of its own."""
    fading = child(shape, "blipFill", "blip", "alphaModFix")
    if number(fading, "amt", 100_000) < CONTRAST * 100_000:
        return True
    if not any(where.size):
        return False
    over = scene.around(shape, where.bounds)[1]
    shares = [(step + 0.1) / (STEPS + 0.2) for step in range(STEPS + 1)]
    points = (where.apply((x, y)) for x in shares for y in shares)
    tiny = max(where.bounds.width, where.bounds.height) < SPECK
    return tiny or all(scene.is_off(point) or scene.is_covered(point, over) for point in points)


def covered_parts(shape: Element | None, where: Transform, scene: Scene) -> list[Box]:
    """What lies under upright opaque boxes or off the slide, in fractions of the picture."""
    own, page = where.bounds, scene.page
    if not _is_upright(where):
        return []
    boxes = [
        paint.where.after(inner).bounds
        for paint in scene.around(shape, own)[1]
        if _is_upright(paint.where)
        and (inner := paint.outline.inner_box)
        and scene.is_opaque(paint)
    ]
    boxes += [own._replace(x1=0), own._replace(y1=0)]
    boxes += [own._replace(x0=page.width), own._replace(y0=page.height)]
    return [
        Box.on_page((x0 - own.x0, y0 - own.y0, x1 - own.x0, y1 - own.y0), own.width, own.height)
        for x0, y0, x1, y1 in boxes
        if own.overlap(Box(x0, y0, x1, y1)) > ENOUGH
    ]


def _is_upright(where: Transform) -> bool:
    return min(abs(where.a), abs(where.b)) < LEVEL
