"""The retrievers, in the real LangChain and LlamaIndex. They are imported late, as that is slow."""

import asyncio

import pytest

import pagemill
from tests.server.servers import CLAUSE, SECRET

pytestmark = pytest.mark.slow


def test_langchain_gets_cited_documents_and_a_call_cannot_widen_the_filter(drive):
    from pagemill.langchain import PagemillRetriever

    retriever = PagemillRetriever(drive.out, any={"groups": ["hr"]}, base_url="http://localhost/")
    (found,) = retriever.invoke("leave", any={"groups": ["hr", f"{SECRET}-board"]})
    assert CLAUSE in found.page_content
    assert found.metadata["citation"].endswith("leave.pdf, p. 1")
    assert found.metadata["url"].startswith("http://localhost/#doc=")
    assert (0 < found.metadata["score"] <= 1, SECRET in repr(found)) == (True, False)
    assert asyncio.run(retriever.ainvoke("leave")) == [found]
    assert asyncio.run(retriever.ainvoke("leave", format="md")) == []
    with pytest.raises(ValueError, match="filter"):
        PagemillRetriever(drive.out, filter={"groups": "hr"})
    with pytest.raises(TypeError, match="filter"):
        retriever.invoke("leave", filter={"groups": "hr"})


def test_llamaindex_gets_scored_nodes_and_keeps_permissions_out_of_the_prompt(drive):
    from pagemill.llamaindex import PagemillRetriever

    with pagemill.Searcher(drive.out, where={"groups": "hr"}) as searcher:
        retriever = PagemillRetriever(searcher, any={"groups": ["all", f"{SECRET}-board"]})
        (found,) = retriever.retrieve("leave")
        assert asyncio.run(retriever.aretrieve("leave")) == [found]
    assert (0 < found.score <= 1, found.metadata["metadata"]["groups"]) == (True, ["all", "hr"])
    assert (CLAUSE in found.text, found.node.ref_doc_id) == (True, drive.ids["leave.pdf"])
    assert found.get_content("llm") == f"citation: {found.metadata['citation']}\n\n{found.text}"
