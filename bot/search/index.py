"""The Tantivy index of one catalog."""

from pathlib import Path

import tantivy

from bot.model.catalog import Catalog
from bot.model.change import Change


class SearchIndex:
    def __init__(self, catalog: Catalog, index: tantivy.Index) -> None:
        self.catalog = catalog
        self._index = index

    @classmethod
    def open(cls, catalog: Catalog, folder: Path | None) -> "SearchIndex":
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("text")
        schema.add_unsigned_field("number", stored=True)
        index = tantivy.Index(schema.build())
        writer = index.writer(15_000_000, 1)
        for number, change in enumerate(catalog.changes):
            document = tantivy.Document(text=change.text)
            document.add_unsigned("number", number)
            writer.add_document(document)
        writer.commit()
        index.reload()
        return cls(catalog, index)

    def find(self, text: str) -> list[Change]:
        terms = [tantivy.Query.term_query(self._index.schema, "text", word) for word in text.lower().split()]
        searcher = self._index.searcher()
        hits = searcher.search(tantivy.Query.boolean_query([(tantivy.Occur.Should, term) for term in terms]), 5).hits
        return [self.catalog.changes[searcher.doc(address)["number"][0]] for _, address in hits]
