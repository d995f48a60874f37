"""Gives the character widths of common typefaces, since a deck names its fonts but has none."""

import unicodedata
from functools import cache
from typing import NamedTuple

MONOSPACED = 0.6  # ems
EXACT, CLOSE, UNKNOWN_FACE = 0.025, 0.06, 0.15  # by how much of its length a line may be misjudged

_CHARACTERS = "".join(map(chr, range(32, 127))) + "€£–—\u2018\u2019“”•"
# Thousandths of an em for each character, plain and bold. Measured in Liberation Sans, Carlito,
# Caladea and Liberation Serif, which are made to the same widths.
_TABLES = {
    "arial": (
        """
        278 278 355 556 556 889 667 191 333 333 389 584 278 333 278 278 556 556 556 556 556 556 556
        556 556 556 278 278 584 584 584 556 1015 667 667 722 722 667 611 778 722 278 500 667 556 833
        722 778 667 778 722 667 611 722 667 944 667 667 611 278 278 278 469 556 333 556 556 500 556
        556 278 556 556 222 222 500 222 833 556 556 556 556 333 500 278 556 500 722 500 500 500 334
        260 334 584 556 556 556 1000 222 222 333 333 350
        """,
        """
        278 333 474 556 556 889 722 238 333 333 389 584 278 333 278 278 556 556 556 556 556 556 556
        556 556 556 333 333 584 584 584 611 975 722 722 722 722 667 611 778 722 278 556 722 611 833
        722 778 667 778 722 667 611 722 667 944 667 667 611 333 278 333 584 556 333 556 611 556 611
        556 333 611 611 278 278 556 278 889 611 611 611 611 389 556 333 611 556 778 556 556 500 389
        280 389 584 556 556 556 1000 278 278 500 500 350
        """,
    ),
    "calibri": (
        """
        226 326 401 498 507 715 682 221 303 303 498 498 250 306 252 386 507 507 507 507 507 507 507
        507 507 507 268 268 498 498 498 463 894 579 544 533 615 488 459 631 623 252 319 520 420 855
        646 662 517 673 543 459 487 642 567 890 519 487 468 307 386 307 498 498 291 479 525 423 525
        498 305 471 525 230 239 455 230 799 525 527 525 525 349 391 335 525 452 715 433 453 395 314
        460 314 498 507 507 498 905 250 250 418 418 498
        """,
        """
        226 326 438 498 507 729 705 233 312 312 498 498 258 306 267 430 507 507 507 507 507 507 507
        507 507 507 276 276 498 498 498 463 898 606 561 529 630 488 459 637 631 267 331 547 423 874
        659 676 532 686 563 473 495 653 591 906 551 520 478 325 430 325 498 498 300 494 537 418 537
        503 316 474 537 246 255 480 246 813 537 538 537 537 355 399 347 537 473 745 459 474 397 344
        475 344 498 507 507 498 905 258 258 435 435 498
        """,
    ),
    "cambria": (
        """
        220 286 393 619 506 890 687 237 382 382 427 554 205 329 206 490 517 362 472 461 492 475 470
        470 485 478 264 264 554 554 554 422 885 599 579 519 625 540 509 539 696 343 304 630 501 888
        693 599 533 599 613 453 557 687 598 889 571 557 507 350 490 350 554 371 151 470 520 421 520
        441 313 459 554 277 255 525 271 813 558 480 520 501 396 392 325 546 470 720 483 482 428 387
        316 387 712 628 528 500 1000 221 221 375 375 443
        """,
        """
        220 335 422 618 543 976 740 251 408 408 453 592 232 311 230 505 533 458 507 508 553 520 538
        494 556 534 280 280 592 592 592 452 921 653 634 551 664 559 534 586 719 358 340 680 541 845
        686 647 593 647 640 473 587 695 632 959 616 587 554 368 505 368 592 371 184 525 568 450 570
        513 335 508 600 308 297 589 311 891 604 530 573 559 454 444 365 609 519 779 525 521 464 393
        320 393 592 640 556 500 1000 235 235 398 398 443
        """,
    ),
    "times": (
        """
        250 333 408 500 500 833 778 180 333 333 500 564 250 333 250 278 500 500 500 500 500 500 500
        500 500 500 278 278 564 564 564 444 921 722 667 667 722 611 556 722 722 333 389 722 611 889
        722 722 556 722 667 556 611 722 722 944 722 722 611 333 278 333 469 500 333 444 500 444 500
        444 333 500 500 278 278 500 278 778 500 500 500 500 333 389 278 500 500 722 500 500 444 480
        200 480 541 500 500 500 1000 333 333 444 444 350
        """,
        """
        250 333 555 500 500 1000 833 278 333 333 500 570 250 333 250 278 500 500 500 500 500 500 500
        500 500 500 333 333 570 570 570 500 930 722 667 722 722 667 611 778 778 389 500 778 667 944
        722 778 611 778 722 556 667 722 722 1000 722 722 667 333 278 333 581 500 333 500 556 444 556
        444 333 500 556 278 333 556 278 833 556 500 556 556 444 389 333 556 500 722 500 500 444 394
        220 394 520 500 500 500 1000 333 333 500 500 350
        """,
    ),
}
# The table that is most like each face, the face's width over it, and how sure that is.
_FACES = {
    **dict.fromkeys(("arial", "helvetica", "liberation sans", "arimo"), ("arial", 1.0, EXACT)),
    **dict.fromkeys(("calibri", "carlito"), ("calibri", 1.0, EXACT)),
    **dict.fromkeys(("times new roman", "times", "liberation serif"), ("times", 1.0, EXACT)),
    **dict.fromkeys(("courier new", "courier", "liberation mono"), ("", 1.0, EXACT)),
    "consolas": ("", 0.917, EXACT),
    "arial narrow": ("arial", 0.82, EXACT),
    "calibri light": ("calibri", 0.99, CLOSE),
    **dict.fromkeys(("tahoma", "segoe ui", "georgia", "roboto"), ("arial", 1.0, CLOSE)),
    "cambria": ("cambria", 1.0, CLOSE),
    "verdana": ("arial", 1.14, CLOSE),
    "aptos": ("arial", 0.97, 2 * CLOSE),
}


class FontMetrics(NamedTuple):
    ems: dict[str, float]
    other: float  # for a character that it does not list
    error: float  # the share of its length by which a line may be misjudged

    def width(self, text: str) -> float:
        """Returns the width of the text in ems."""
        return sum(self.ems.get(character) or self._unlisted(character) for character in text)

    def _unlisted(self, character: str) -> float:
        if unicodedata.east_asian_width(character) in "WF":
            return 1.0
        if unicodedata.combining(character):
            return 0.0
        return self.ems.get(unicodedata.normalize("NFKD", character)[0], self.other)


def metrics_of(name: str, *, bold: bool) -> FontMetrics:
    return _face(*_FACES.get(name.lower(), ("arial", 1.0, UNKNOWN_FACE)), bold)


@cache
def _face(table: str, scale: float, error: float, bold: bool) -> FontMetrics:
    if not table:
        return FontMetrics({}, scale * MONOSPACED, error)
    widths = (scale * int(width) / 1000 for width in _TABLES[table][bold].split())
    ems = dict(zip(_CHARACTERS, widths, strict=True))
    return FontMetrics(ems, ems["n"], error)
