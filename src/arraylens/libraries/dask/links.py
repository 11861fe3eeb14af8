"""A lazy collection's graph, which holds the arrays it was made from and any persisted chunks."""

import gc

from dask.base import DaskMethodsMixin

from arraylens.model.extent import Link


def _graph_links(collection: object) -> list[Link]:
    return [(None, referent) for referent in gc.get_referents(collection)]


LINKS = {DaskMethodsMixin: _graph_links}
