"""RapidOCR: PaddleOCR's small ONNX models on the CPU. They ship in its wheel, so no download."""

from collections.abc import Sequence

from pagemill.config.languages import beyond_default_model
from pagemill.errors import UsageError
from pagemill.inference.engine import UNREADABLE, BlockingEngine, ModelSpec, Result

DPI = 200  # what office scanners give; at less, hairlines and small type break up
MAX_SIDE = 3600  # pixels: A4 at 300 dpi, or A3 at 200
VIETNAMESE = (
    "it holds Vietnamese, most of whose vowels `rapidocr` cannot read; "
    "name the language with --lang vi,en"
)
OTHER_SCRIPT = (
    "it holds letters or a script that `rapidocr` cannot read, or illegible print; "
    "name the language with --lang, as in --lang ko,en, or choose another --model"
)


class RapidOcrEngine(BlockingEngine):
    def __init__(self) -> None:
        # Imported late, here and below: NumPy and OpenCV would slow every command's start.
        from pagemill.inference.ocr.ppocr import Detector, Recognizer

        self._recognizer = Recognizer()
        self._detector = Detector()

    def read(self, image: bytes) -> Result:
        from pagemill.inference.ocr.scans import pipeline, unknown_scripts

        scan = pipeline.read_scan(image, DPI, self._detector, self._recognizer)
        readings, unread = unknown_scripts.without_other_scripts(scan.readings, scan.illegible)
        blocks = tuple(pipeline.to_blocks(scan._replace(readings=readings)))
        if not unread:
            return Result(blocks)
        error = VIETNAMESE if unknown_scripts.in_vietnamese(scan.readings) else OTHER_SCRIPT
        return Result(blocks, error, (UNREADABLE,))


def _check(languages: Sequence[str]) -> None:
    if others := beyond_default_model(languages):
        raise UsageError(
            f"the model `rapidocr` cannot read {', '.join(others)}, which `lang` names; "
            "use --model tesseract, or a --lang without it"
        )


MODEL = ModelSpec(load=RapidOcrEngine, gpu=False, slots=2, dpi=DPI, max_side=MAX_SIDE, check=_check)
