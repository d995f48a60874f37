"""Reads OpenDocument's XML, for ODT and ODP. anydoc converts the equations."""
