"""Sharded embedding tables with fused optimisers, under TorchRec's names. The plan never changes the result."""

from ramie.embedding._checkpoints import load, load_arrays, load_metadata, save
from ramie.embedding._collections import EmbeddingBagCollection, EmbeddingCollection, Moved
from ramie.embedding._jagged import Jagged, KeyedJagged
from ramie.embedding._models import DCN, DLRM, CrossLayer
from ramie.embedding._plans import (
    ColumnWise,
    DataParallel,
    Grid,
    PlannerOptions,
    Proposal,
    RowWise,
    Sharding,
    TableRowWise,
    TableWise,
    plan_from_json,
    propose,
    to_json,
)
from ramie.embedding._tables import (
    SGD,
    Adagrad,
    Adam,
    IdMap,
    Optimizer,
    PartialRowWiseAdam,
    Pooling,
    RowWiseAdagrad,
    Table,
)

__all__ = [
    "DCN", "DLRM", "SGD", "Adagrad", "Adam", "ColumnWise", "CrossLayer", "DataParallel", "EmbeddingBagCollection",
    "EmbeddingCollection", "Grid", "IdMap", "Jagged", "KeyedJagged", "Moved", "Optimizer", "PartialRowWiseAdam",
    "PlannerOptions", "Pooling", "Proposal", "RowWise", "RowWiseAdagrad", "Sharding", "Table", "TableRowWise",
    "TableWise", "load", "load_arrays", "load_metadata", "plan_from_json", "propose", "save", "to_json",
]  # fmt: skip
