"""Checks that a node runs the same pagemill and libraries as the driver."""

from collections.abc import Callable

from pagemill.errors import PagemillError

# Those whose objects pass between nodes, or that decide what a document is read as.
LIBRARIES = (
    *("ray", "pyarrow", "msgspec", "numpy", "deltalake", "s3fs"),
    *("pymupdf", "python-pptx", "pillow", "rapidocr", "onnxruntime", "tokenizers"),
)
Versions = dict[str, str]


def version_probe() -> Callable[[], Versions]:
    """Ray sends an inner function by value, so this runs on a node that lacks pagemill too."""
    libraries = LIBRARIES

    def versions() -> dict[str, str]:
        import contextlib
        import hashlib
        import importlib.metadata
        import importlib.util
        import pathlib
        import platform

        found = {"Python": platform.python_version()}
        for name in libraries:
            with contextlib.suppress(importlib.metadata.PackageNotFoundError):
                found[name] = importlib.metadata.version(name)
        # Installs from two commits have one version number.
        if (spec := importlib.util.find_spec("pagemill")) and spec.origin:
            files = sorted(pathlib.Path(spec.origin).parent.rglob("*.py"))
            source = b"".join(file.read_bytes() for file in files)
            found["pagemill"] = hashlib.sha256(source).hexdigest()[:8]
        return found

    return versions


def compare_versions(driver: Versions, node: Versions) -> str:
    if "pagemill" not in node:
        raise PagemillError("pagemill is not installed")
    # A library may be absent by choice, as onnxruntime is where onnxruntime-gpu replaces it.
    differing = [name for name in driver if node.get(name, driver[name]) != driver[name]]
    if differing:
        told = (f"{name} is {node[name]}, and {driver[name]} on the driver" for name in differing)
        raise PagemillError("; ".join(told))
    return (
        f"as on the driver: Python {node['Python']}, Ray {node['ray']}, "
        f"pagemill's source {node['pagemill']}"
    )
