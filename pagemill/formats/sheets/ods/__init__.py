"""OpenDocument spreadsheets."""

from pagemill.formats.sheets.ods.reader import OdsReader

__all__ = ["OdsReader"]
