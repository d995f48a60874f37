from concurrent.futures import ThreadPoolExecutor

from pagemill.sources.storage import locate
from pagemill.stages.records import ParsedRange, PartRange
from pagemill.store.scratch import Scratch, scratch_of
from pagemill.store.tables import Store
from tests.samples import source


def parts(count, name="a.pdf"):
    return [
        ParsedRange(PartRange(source(name), n, n, count), "reader") for n in range(1, count + 1)
    ]


def test_the_last_part_gets_them_all_and_again_on_a_retry(anywhere):
    first, second, third = parts(3)
    assert [Scratch(anywhere).gather(part) for part in (third, first, first)] == [None] * 3
    for _ in range(2):
        assert sorted(Scratch(anywhere).gather(second), key=lambda p: p.range.first) == [
            first,
            second,
            third,
        ]
        assert Scratch(anywhere).gather(first) is None


def test_of_parts_that_race_exactly_one_emits(anywhere):
    scratch = Scratch(anywhere)
    with ThreadPoolExecutor(3) as pool:
        for name in "abc":
            emitted = [found for found in pool.map(scratch.gather, parts(3, name)) if found]
            assert [len(found) for found in emitted] == [3]
    scratch.clear()
    fs, path = locate(anywhere)
    assert not fs.glob(f"{path}/**/*.part")


def test_a_closing_slash_names_the_same_folder(anywhere):
    first, second = parts(2)
    assert Scratch(f"{anywhere}/").within("run").gather(first) is None
    assert len(Scratch(anywhere).within("run").gather(second)) == 2


def test_an_out_has_one_folder_by_whatever_link_it_is_reached(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "out")
    direct, linked, other = (
        scratch_of(Store(tmp_path / name), f"{tmp_path}/shared").url
        for name in ("out", "link", "other")
    )
    assert direct == linked != other
