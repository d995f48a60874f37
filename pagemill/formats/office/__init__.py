"""Readers of the older Office formats and of OpenDocument: DOC, RTF, ODT, PPT and ODP."""
