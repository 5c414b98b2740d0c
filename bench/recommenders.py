"""A history and a two-tower model on a log in time order, beside the most popular items and implicit's ALS.

python recommenders.py [TRAIN.csv TEST.csv [TIME]], with the columns user, movie and liked. By default MovieTweetings.
"""

import itertools
import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from embeddings import header
from implicit.als import AlternatingLeastSquares
from scipy import sparse, stats

from ramie import tabular

K = 20
Recommend = Callable[[Sequence[Any]], Sequence[Sequence[Any]]]


def quality(recommend: Recommend, past: pd.DataFrame, later: pd.DataFrame) -> tuple[float, float]:
    """Recall and NDCG, over the users who went on to like something new to them, known or not."""
    new = later[later.liked == 1].merge(past[["user", "movie"]], how="left", indicator=True).query("_merge != 'both'")
    wishes = new.groupby("user").movie.agg(set)
    gains = 1 / np.log2(np.arange(K) + 2)
    hits = np.array([[item in own for item in best] for own, best in zip(wishes, recommend(wishes.index), strict=True)])
    counts = wishes.map(len).to_numpy()
    return np.mean(hits.sum(1) / counts), np.mean(hits @ gains / gains.cumsum()[np.minimum(counts, K) - 1])


def peer(past: pd.DataFrame, **als: Any) -> Recommend:
    """The most liked items or, with options, ALS, which gives those to a user who has liked none."""
    (users, names), (items, movies) = pd.factorize(past.user), pd.factorize(past.movie)
    likes = sparse.csr_matrix((past.liked.to_numpy(np.float32), (users, items)))
    seen, popular = sparse.csr_matrix((np.ones(len(past)), (users, items))), np.asarray(likes.sum(0))[0]
    likes.eliminate_zeros()
    model = AlternatingLeastSquares(random_state=0, **als)
    if als:
        model.fit(likes, show_progress=False)

    def best(user: int) -> Any:
        scores = (
            model.item_factors @ model.user_factors[user] if als and user >= 0 and likes[user].nnz else popular.copy()
        )
        scores[seen[user].indices if user >= 0 else []] = -np.inf
        return movies[np.argsort(-scores, kind="stable")[:K]]

    return lambda asked: [best(user) for user in names.get_indexer(asked)]


def tuned_als(past: pd.DataFrame) -> dict[str, float]:
    """On the last tenth of the training rows, as Ramie's own choices are."""
    early, late = past[: len(past) * 9 // 10], past[len(past) * 9 // 10 :]
    grid = itertools.product((4, 16, 64), (0.1, 10, 100), (1, 10))
    choices = [dict(zip(("factors", "regularization", "alpha"), each, strict=True)) for each in grid]
    return max(choices, key=lambda options: quality(peer(early, **options), early, late)[0])


def main(train: str, test: str, time: str | None = None) -> None:
    past, later = pd.read_csv(train), pd.read_csv(test)
    past = past.sort_values(time, kind="stable") if time else past
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as out:

        def trained(**options: Any) -> Any:
            return tabular.train(train, label="liked", time=time, out=out, overwrite=True, **options)

        header("test AUC", "each row after its user's earlier ones", "with no test label")
        for name, history in ("no history", None), ("a history of 32", 32):
            blind = trained(user="user", item="movie", history=history).predict(later)
            liked = later.liked == 1
            pairs = stats.mannwhitneyu(blind[liked], blind[~liked]).statistic / liked.sum() / (~liked).sum()
            print(f"| {name} | {tabular.evaluate(out, test)['auc']:.4f} | {pairs:.4f} |")
        towers = trained(user="user", item="movie", model="two-tower")

    def ours(users: Sequence[Any]) -> list[list[Any]]:
        return [
            pd.Index([item for item, _ in best]).astype(past.movie.dtype).tolist()
            for best in towers.recommend(users, K)
        ]

    header(f"at {K}", "recall", "NDCG")
    options = tuned_als(past)
    rivals = {
        "most popular": peer(past),
        "ALS at its defaults": peer(past, factors=100),
        f"ALS, {options}": peer(past, **options),
    }
    for name, recommend in (rivals | {"two towers": ours}).items():
        print("| {} | {:.4f} | {:.4f} |".format(name, *quality(recommend, past, later)))


if __name__ == "__main__":
    data = os.path.join(os.environ.get("RAMIE_SHARED", ""), "data", "movietweetings")
    if len(sys.argv) > 1 or os.path.isdir(data):
        main(*(sys.argv[1:] or [f"{data}/train.csv", f"{data}/test.csv"]))
    else:
        print("\nThe recommenders are skipped: RAMIE_SHARED does not name a folder with their data.")
