"""PP-DocLayoutV3, with a FAKE network of the same inputs and outputs that gives fixed boxes."""

import numpy as np
import onnx
import pytest
import yaml
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

import pagemill
from pagemill import PagemillError
from pagemill.document import Box, Kind
from pagemill.formats.pdf.layout_model import Area
from pagemill.inference.segmentation.doclayout import DocLayoutV3
from tests.fake_server import Says, fake_server
from tests.samples import picture, write

LABELS = ["doc_title", "image", "inline_formula", "reference", "table", "text"]


def fake_model(folder, *rows):
    """A row is a label, a score, four edges in the network's square, and a place in the order."""
    table = np.array([[LABELS.index(label), *rest] for label, *rest in rows], np.float32)
    constants = {"rows": table, "one": np.ones((1, 1), np.float32)}
    constants |= {"columns": np.array([2, 2, 1, 0, 1, 0, 2]), "count": np.array([len(rows)])}
    nodes = [
        helper.make_node("Concat", ["scale_factor", "one"], ["scales"], axis=1),
        helper.make_node("Gather", ["scales", "columns"], ["divisors"], axis=1),
        helper.make_node("Div", ["rows", "divisors"], ["fetch_name_0"]),
        helper.make_node("Identity", ["count"], ["fetch_name_1"]),
    ]
    shapes = {"im_shape": [1, 2], "image": [1, 3, 800, 800], "scale_factor": [1, 2]}
    value = helper.make_tensor_value_info
    graph = helper.make_graph(
        nodes,
        "fake",
        [value(name, TensorProto.FLOAT, shape) for name, shape in shapes.items()],
        [
            value("fetch_name_0", TensorProto.FLOAT, None),
            value("fetch_name_1", TensorProto.INT64, [1]),
        ],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, folder / "inference.onnx")
    (folder / "inference.yml").write_text(yaml.safe_dump({"label_list": LABELS}))
    return str(folder)


def test_areas_come_once_each_in_the_order_that_the_model_gives(tmp_path):
    folder = fake_model(
        tmp_path,
        ("text", 0.9, 400, 0, 900, 400, 7),
        ("text", 0.4, 0, 400, 400, 790, 2),  # the table again
        ("table", 0.8, 0, 400, 400, 800, 3),
        ("inline_formula", 0.9, 500, 10, 520, 20, 8),
        ("image", 0.9, 0, 0, 800, 800, 0),
        ("text", 0.1, 0, 0, 50, 50, 1),
    )
    assert DocLayoutV3(folder).find(Image.new("RGB", (100, 200)), (400, 1600)) == [
        Area(Box(0, 800, 200, 1600), "table"),
        Area(Box(200, 0, 400, 800), "text"),
    ]


@pytest.mark.slow
def test_the_named_model_cuts_the_page_and_a_missing_one_stops_the_run(tmp_path):
    source = write(tmp_path, {"scan.png": picture()}) / "scan.png"
    with fake_server(lambda body: Says("Timetable")) as server:
        settings = {"model": "paddleocr-vl", "endpoint": server.url, "layout_model": tmp_path}
        with pytest.raises(PagemillError, match=r"did not load: it has no inference\.onnx"):
            pagemill.parse(source, **settings)
        fake_model(tmp_path, ("doc_title", 0.9, 0, 0, 800, 800, 0))
        (block,) = pagemill.parse(source, **settings).blocks
    assert (block.kind, block.level, block.text) == (Kind.HEADING, 1, "Timetable")
