import pytest

from pagemill import UsageError
from pagemill.config import Config, build_config, given_settings


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"modle": "x"}, "did you mean `model`"),
        ({"chunking": {"max_token": 9}}, "did you mean `chunking.max_tokens`"),
        ({"range_pages": 9}, "did you mean `pipeline.range_pages`"),
        ({"serving.range_pages": 9}, "did you mean `pipeline.range_pages`"),
        ({"chunking": 9}, "is a section"),
        ({"zzz": 9}, "the settings are model, ocr"),
        ({"ocr": "sometimes"}, "`ocr`: choose auto, off or always"),
        ({"lang": "korean"}, "`korean` is no language code"),
        ({"pipeline.range_pages": "0"}, "`pipeline.range_pages`: Expected `int` >= 1"),
    ],
)
def test_a_mistake_is_named(settings, message):
    with pytest.raises(UsageError, match=message):
        build_config(settings)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_as_people_save_it_and_overrides_win(tmp_path, encoding):
    lines = ["# 설정", "ocr: off", "limit:", "workers: 3", "chunking:", "  max_tokens: 99"]
    text = "\r\n".join([*lines, "serving:"])
    (tmp_path / "c.yaml").write_bytes(text.encode(encoding))
    config = build_config(given_settings(tmp_path / "c.yaml", {"workers": "5"}))
    assert (config.ocr, config.limit, config.workers) == ("off", None, 5)
    assert config.chunking.max_tokens == 99


@pytest.mark.parametrize("text", ["modle: x", "- a list", "a: [", "ocr: 7"])
def test_an_error_in_a_file_names_the_file(tmp_path, text):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(UsageError, match=r"c\.yaml"):
        given_settings(tmp_path / "c.yaml", {})


def test_the_default_fingerprints_never_change():
    """Or an upgrade would make every stored document stale."""
    assert Config().reading_fingerprint == "8e8cf5aa0ec6167d"
    assert Config(workers=7).chunking_fingerprint == "450711f5d662df75"


@pytest.mark.parametrize(
    ("typed", "codes", "model"),
    [
        ("ko,en", ("ko", "en"), "tesseract"),
        (["KO-kr", "eng"], ("ko", "en"), "tesseract"),
        ("kor+eng", ("ko", "en"), "tesseract"),
        ("vi", ("vi",), "tesseract"),
        ("de, zh-TW, jp", ("de", "zh-Hant", "ja"), "rapidocr"),
        ("", (), "rapidocr"),
    ],
)
def test_lang_is_taken_as_people_type_it_and_chooses_the_model(typed, codes, model):
    config = build_config({"lang": typed})
    assert (config.lang, config.model) == (codes, model)


def test_lang_replaces_a_remembered_default_model_but_not_a_chosen_one():
    assert build_config(Config().stored_settings, {"lang": "ko"}).model == "tesseract"
    assert build_config({"model": "mine:MODEL"}, {"lang": "ko"}).model == "mine:MODEL"


def test_lang_is_remembered_and_fingerprinted_only_when_set():
    korean = build_config({"lang": "ko,en"})
    assert build_config(korean.stored_settings) == korean
    assert korean.reading_fingerprint != build_config({"model": "tesseract"}).reading_fingerprint
    assert "lang" not in Config().stored_settings


@pytest.mark.parametrize(
    ("asked", "kept"),
    [
        ({}, {"version", "revision", "max_tokens"}),
        ({"model": "paddleocr-vl", "engine.version": "1.5"}, {"version", "revision", "max_tokens"}),
        ({"engine.version": "1.6"}, {"version", "max_tokens"}),
        ({"model": "chandra"}, set()),
        ({"model": "chandra", "engine.revision": "v2"}, {"revision"}),
    ],
)
def test_remembered_weights_do_not_follow_to_another_model(asked, kept):
    engine = {"version": "1.5", "revision": "abc", "max_tokens": 99}
    remembered = build_config({"model": "paddleocr-vl", "engine": engine}).stored_settings
    assert set(build_config(remembered, asked).engine.output_settings) == kept
