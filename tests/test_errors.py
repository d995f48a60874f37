from pagemill.errors import describe


def test_a_librarys_message_loses_its_colours_and_line_breaks():
    error = OSError("Kernel error\n \x1b[31m↳\x1b[0m Unable to open file")
    assert describe(error) == "OSError: Kernel error ↳ Unable to open file"
