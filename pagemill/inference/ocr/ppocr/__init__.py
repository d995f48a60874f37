"""PaddleOCR's two small networks, run straight from the ONNX files in RapidOCR's wheel."""
