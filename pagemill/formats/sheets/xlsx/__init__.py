"""Excel's XLSX and XLSM."""

from pagemill.formats.sheets.xlsx.reader import XlsxReader

__all__ = ["XlsxReader"]
