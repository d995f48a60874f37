"""The `tesseract` model, which reads all print as the languages that it is given."""

from collections.abc import Sequence

from pagemill.config.languages import script_of
from pagemill.inference.engine import UNREADABLE, BlockingEngine, ModelSpec, Result
from pagemill.inference.ocr.rapidocr import DPI, ILLEGIBLE, MAX_SIDE
from pagemill.inference.ocr.tesseract.installation import check_installed, data_names


class TesseractEngine(BlockingEngine):
    """Tesseract reads the lines. Finding them, and all else, is as for the default model."""

    def __init__(self, languages: Sequence[str] = ()) -> None:
        from pagemill.inference.ocr.korean.reader import KoreanReader
        from pagemill.inference.ocr.ppocr import Detector, Recognizer
        from pagemill.inference.ocr.scans.text_lines import LineReader
        from pagemill.inference.ocr.tesseract.recognizer import Tesseract

        check_installed(languages)
        self._detector = Detector()
        self._reader: LineReader = Tesseract(data_names(languages))
        if {script_of(code) for code in languages} - {"Latn"} == {"Kore"}:
            self._reader = KoreanReader(Tesseract(["kor"]), Recognizer())

    def read(self, image: bytes) -> Result:
        from pagemill.inference.ocr.scans.pipeline import read_scan, to_blocks
        from pagemill.inference.ocr.scans.unread_writing import has_unread_writing

        scan = read_scan(image, DPI, self._detector, self._reader)
        blocks = tuple(to_blocks(scan))
        if has_unread_writing(scan.readings, scan.illegible):
            return Result(blocks, ILLEGIBLE, (UNREADABLE,))
        return Result(blocks)


MODEL = ModelSpec(
    load=TesseractEngine,
    gpu=False,
    slots=2,
    dpi=DPI,
    max_side=MAX_SIDE,
    load_for=TesseractEngine,
    check=check_installed,
)
