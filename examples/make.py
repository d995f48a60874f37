"""Makes the documents in this folder: `python examples/make.py`. Their content is invented."""

import io
from pathlib import Path

import pymupdf
from pptx import Presentation
from pptx.util import Inches

HERE = Path(__file__).parent
STYLE = """
* { font-family: sans-serif; font-size: 11pt; }
h1 { font-size: 22pt; }
h2 { font-size: 15pt; }
table { border-collapse: collapse; }
td, th { border: 0.5pt solid black; padding: 4pt 14pt; text-align: left; }
"""
REPORT = [
    """<h1>Hill Farm Wind Report</h1>
    <h2>Summary</h2>
    <p>The three turbines on the ridge made more power this year than in any year before.
    Autumn storms gave most of the gain, and no turbine stood still for more than a week.</p>
    <h2>Output by turbine</h2>
    <p>Each figure is the yearly total that was measured at the substation.</p>
    <table>
    <tr><th>Turbine</th><th>Hours run</th><th>MWh</th></tr>
    <tr><td>North</td><td>7,410</td><td>5,230</td></tr>
    <tr><td>Middle</td><td>7,105</td><td>4,870</td></tr>
    <tr><td>South</td><td>6,980</td><td>4,615</td></tr>
    </table>""",
    """<h2>Work for next year</h2>
    <p>Two jobs cannot wait for the usual summer stop.</p>
    <ul><li>Replace the gearbox of the south turbine.</li>
    <li>Resurface the access track before the crane arrives.</li></ul>""",
]
LETTER = """<h2>Notice to residents</h2>
<p>The footpath across the ridge will be closed on the first Monday of May while a crane lifts
the new gearbox into place. Walkers can follow the signs along the old quarry road.</p>"""
KOREAN = """<h1>언덕 풍력 단지 안내</h1>
<h2>올해의 발전량</h2>
<p>능선에 있는 풍력 발전기 세 대는 올해 가장 많은 전기를 만들었습니다.</p>
<h2>내년 계획</h2>
<p>남쪽 발전기의 변속기를 교체하고 진입로를 새로 포장합니다.</p>"""


def typeset(pages: list[str], width: float = 595, height: float = 842) -> pymupdf.Document:
    document = pymupdf.open()
    for html in pages:
        page = document.new_page(width=width, height=height)
        page.insert_htmlbox((50, 40, width - 50, height - 20), html, css=STYLE)
    return document


def photograph(html: str, width: float, height: float) -> bytes:
    pixmap = typeset([html], width, height)[0].get_pixmap(dpi=150, colorspace=pymupdf.csGRAY)
    return bytes(pixmap.tobytes("png"))


def save(document: pymupdf.Document, name: str) -> None:
    document.subset_fonts()
    document.save(HERE / name, garbage=4, deflate=True, no_new_id=True)


def make_scan() -> None:
    scan = pymupdf.open()
    page = scan.new_page(width=595, height=420)
    page.insert_image(page.rect, stream=photograph(LETTER, 595, 420))
    save(scan, "scan.pdf")


def make_deck() -> None:
    deck = Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = "Open day at the wind farm"
    slide.placeholders[1].text = "Tours leave every hour\nBring boots and a warm coat"
    slide.notes_slide.notes_text_frame.text = "Remind everyone to book by Friday."
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "The sign at the gate"
    sign = photograph("<h2>Hard hats must be worn beyond this point</h2>", 420, 110)
    slide.shapes.add_picture(io.BytesIO(sign), Inches(1), Inches(2.5), width=Inches(8))
    deck.save(str(HERE / "deck.pptx"))


if __name__ == "__main__":
    save(typeset(REPORT), "report.pdf")
    save(typeset([KOREAN]), "풍력 안내.pdf")
    make_scan()
    make_deck()
