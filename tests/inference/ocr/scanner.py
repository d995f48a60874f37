"""Typesets small pages and scans them."""

import io

import numpy as np
import pymupdf
from PIL import Image

import pagemill
from pagemill.inference.ocr.scans.line_detection import find_lines
from pagemill.inference.ocr.scans.preprocess import deskew, remove_background
from tests.samples import encoded, write

ENGLISH = "The ferry leaves the quay at dawn and returns before the evening tide has turned."
KOREAN = "여객선은 새벽에 부두를 떠나 저녁 무렵에 돌아온다. 표는 항구 사무실에서 살 수 있다."


def scanned(html, size=(300, 100), *, degrees=0.7, grain=5, dpi=200):
    """`size` is in points."""
    page = pymupdf.open().new_page(width=size[0], height=size[1])
    css = "* {font-size: 11px; line-height: 1.4} td {padding: 3px 12px}"
    page.insert_htmlbox((20, 20, size[0] - 20, size[1] - 10), html, css=css, scale_low=1)
    pixmap = page.get_pixmap(dpi=dpi, colorspace=pymupdf.csGRAY)
    image = Image.open(io.BytesIO(pixmap.tobytes()))
    image = image.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    noise = np.random.default_rng(0).normal(0, grain, image.size[::-1])
    return Image.fromarray((np.asarray(image) * 0.9 + 12 + noise).clip(0, 255).astype(np.uint8))


def parse(folder, image, **settings):
    return pagemill.parse(write(folder, {"scan.png": encoded(image)}) / "scan.png", **settings)


def text_of(document):
    return " ".join(block.text for block in document.blocks)


def table(rows):
    cells = (
        "".join(f"<td style='border: 0.5px solid'>{text}</td>" for text in row) for row in rows
    )
    return f"<table style='border-collapse: collapse'><tr>{'</tr><tr>'.join(cells)}</tr></table>"


def lines_of(image):
    view = deskew(np.asarray(image))
    flat, _ = remove_background(view.grey, view.letter)
    return find_lines(flat, np.zeros_like(flat), view.letter)[0]
