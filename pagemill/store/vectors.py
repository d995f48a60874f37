"""Which embedding model an OUT's vectors are of."""

import msgspec

from pagemill.config import Config, build_config
from pagemill.errors import UsageError
from pagemill.inference.embedding.embedder import load_embedder
from pagemill.inference.embedding.record import EmbeddingRecord
from pagemill.store.tables import Store


def stored_model(store: Store) -> EmbeddingRecord | None:
    return msgspec.convert(store.embedding, EmbeddingRecord | None)


def has_same_embedding_settings(store: Store, config: Config) -> bool:
    """Whether `config` has OUT's prefixes and, for an endpoint, its served name."""
    before, now = build_config(store.stored_settings).embedding, config.embedding
    renamed = before.endpoint and now.endpoint and before.served_name != now.served_name
    return before.output_settings == now.output_settings and not renamed


def embedding_model_for(store: Store, config: Config) -> EmbeddingRecord | None:
    """Returns a run's embedding model. Raises UsageError if OUT holds another's vectors."""
    stored = stored_model(store)
    names = (stored and stored.name, build_config(store.stored_settings).embed_model)
    if stored and (
        config.embed_model not in (None, *names) or not has_same_embedding_settings(store, config)
    ):
        raise UsageError(
            f"{store.name} holds vectors of {stored}, which must not mix with those of another "
            "model or prefix; `pagemill rebuild` moves to another"
        )
    if not config.embed:
        return None
    embedder = load_embedder(config, stored)
    if not stored and not config.embedding.is_served:  # OUT must not be bound to one that fails
        embedder.passages(["."])
    return embedder.record
