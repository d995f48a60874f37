"""Builds OLE compound files."""

from hwpx.hwp5.cfb import build_compound_file


def compound_file(tree):
    """`tree` maps a name to a stream's bytes, or to another tree."""
    return build_compound_file(_streams(tree, ""))


def _streams(tree, folder):
    for name, content in tree.items():
        if isinstance(content, dict):
            yield from _streams(content, f"{folder}{name}/")
        else:
            yield folder + name, content
