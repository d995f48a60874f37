from hypothesis import given
from hypothesis import strategies as st

from pagemill.document import Run, Span, clean_runs, clean_text, runs_of, text_and_spans

BOLD, ITALIC, FORMULA = (frozenset({style}) for style in ("bold", "italic", "formula"))
RUNS = st.lists(
    st.builds(
        Run,
        st.text("ab \n\t\r\0\u00a0", max_size=4),
        st.sampled_from([frozenset(), BOLD, ITALIC, BOLD | ITALIC, FORMULA]),
        st.sampled_from([None, "x", "y"]),
    )
)


def looks(runs):
    return [(c, run.styles, run.link) for run in runs for c in run.text if c in "ab"]


def test_a_style_that_goes_on_through_several_runs_is_one_span():
    runs = [Run("a "), Run("b ", BOLD), Run("c", BOLD | ITALIC, "x"), Run(" d ", ITALIC), Run("e")]
    assert text_and_spans(runs) == (
        "a b c d e",
        (Span("bold", 2, 5), Span("link", 4, 5, "x"), Span("italic", 4, 7)),
    )


def test_a_formula_is_never_cut_or_joined():
    spans = (Span("formula", 0, 2), Span("formula", 2, 4), Span("bold", 3, 5))
    assert runs_of("abcde", spans) == [Run("ab", FORMULA), Run("cd", FORMULA), Run("e", BOLD)]


@given(RUNS)
def test_cleaning_and_storing_leave_each_letter_its_look(runs):
    text, spans = text_and_spans(clean_runs(runs))
    assert text == clean_text("".join(run.text for run in runs))
    assert looks(runs_of(text, spans)) == looks(runs)
