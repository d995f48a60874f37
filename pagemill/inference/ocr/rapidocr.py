"""RapidOCR: PaddleOCR's small ONNX models on the CPU. They ship in its wheel, so no download.

They lack Hangul, which goes to the recognizer that is configured, or else to Tesseract.
"""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from pagemill.config.languages import beyond_default_model, script_of
from pagemill.errors import UsageError
from pagemill.inference.engine import UNREADABLE, BlockingEngine, ModelSpec, Result
from pagemill.inference.ocr.tesseract.installation import (
    check_installed,
    install_command,
    installed_names,
)

if TYPE_CHECKING:
    from pagemill.inference.ocr.scans.text_lines import LineReader

DPI = 200  # what office scanners give; at less, hairlines and small type break up
MAX_SIDE = 3600  # pixels: A4 at 300 dpi, or A3 at 200
VIETNAMESE = (
    "it holds Vietnamese, most of whose vowels `rapidocr` cannot read; "
    "name the language with --lang vi,en"
)
OTHER_SCRIPT = (
    "it holds handwriting, illegible print, or letters or a script that `rapidocr` cannot read; "
    "name the language with --lang, as in --lang ru,en, or choose another --model"
)
NO_KOREAN = (
    "it holds writing that `rapidocr` cannot read; if it is Korean, run `{}`; "
    "for another script, name the language with --lang"
)
ILLEGIBLE = "it holds handwriting or illegible print, which was left out; choose another --model"


class RapidOcrEngine(BlockingEngine):
    def __init__(self, recognizer: str | None = None) -> None:
        # Imported late, here and below: NumPy and OpenCV would slow every command's start.
        from pagemill.inference.ocr.korean.paddle import PaddleRecognizer
        from pagemill.inference.ocr.ppocr import Detector, Recognizer
        from pagemill.inference.ocr.tesseract.recognizer import Tesseract

        self._recognizer = Recognizer()
        self._detector = Detector()
        self._hangul: LineReader | None = None
        if recognizer:
            self._hangul = PaddleRecognizer(recognizer)
        elif "kor" in (installed_names() or ()):
            self._hangul = Tesseract(["kor"])

    def read(self, image: bytes) -> Result:
        from pagemill.inference.ocr.korean.routing import ScriptRouter
        from pagemill.inference.ocr.scans import pipeline, unknown_scripts
        from pagemill.inference.ocr.scans.unread_writing import has_unread_writing

        reader = ScriptRouter(self._recognizer, self._hangul) if self._hangul else self._recognizer
        scan = pipeline.read_scan(image, DPI, self._detector, reader)
        readings, unread = unknown_scripts.without_other_scripts(scan.readings, scan.illegible)
        blocks = tuple(pipeline.to_blocks(scan._replace(readings=readings)))
        if not unread and not has_unread_writing(scan.readings, scan.illegible):
            return Result(blocks)
        if unknown_scripts.in_vietnamese(scan.readings):
            return Result(blocks, VIETNAMESE, (UNREADABLE,))
        error = OTHER_SCRIPT if self._hangul else NO_KOREAN.format(install_command(["kor"]))
        return Result(blocks, error, (UNREADABLE,))


def _check(languages: Sequence[str], recognizer: str | None) -> None:
    korean = [code for code in languages if script_of(code) == "Kore"]
    if others := [code for code in beyond_default_model(languages) if code not in korean]:
        raise UsageError(
            f"the model `rapidocr` cannot read {', '.join(others)}, which `lang` names; "
            "use --model tesseract, or a --lang without it"
        )
    if korean and not recognizer:
        check_installed(korean)


def rapidocr_model(recognizer: str | None = None) -> ModelSpec:
    """`recognizer` is the hub id or the folder of one that reads Hangul."""
    load, check = partial(RapidOcrEngine, recognizer), partial(_check, recognizer=recognizer)
    return ModelSpec(load=load, gpu=False, slots=2, dpi=DPI, max_side=MAX_SIDE, check=check)


MODEL = rapidocr_model()
