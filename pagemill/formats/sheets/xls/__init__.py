"""The binary XLS of Excel 5 to 2003."""

from pagemill.formats.sheets.xls.reader import XlsReader

__all__ = ["XlsReader"]
