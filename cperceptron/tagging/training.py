"""Fitting the tagger: features, epochs until they stop helping, and the mean of the weights."""

from __future__ import annotations

import math
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cperceptron import _core
from cperceptron._core import features
from cperceptron._linear.history import History
from cperceptron._linear.stopping import Patience
from cperceptron._support import randomness
from cperceptron.tagging import schemes
from cperceptron.tagging import tags as tagsets
from cperceptron.tagging import templates as built_in
from cperceptron.tagging.model import Model, check_size

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import NDArray

    from cperceptron._core.kernels import ChainRun

PIECE_TOKENS = 128  # A longer sentence trains in pieces, or it would get only one update an epoch.
_MOST_DOUBLINGS = 8


class Options(NamedTuple):
    margin: float
    max_iter: int
    tol: float | None
    n_iter_no_change: int
    shuffle: bool
    random_state: int | None
    word_key: str | None


class Fit(NamedTuple):
    model: Model
    history: History


def fit(
    sentences: list[Any], tags: object, options: Options, on_epoch: Callable[[dict[str, Any]], object] | None
) -> Fit:
    sentences = [features.tokens_of(sentence, number) for number, sentence in enumerate(sentences)]
    lengths = list(map(len, sentences))
    tags, bounds = tagsets.aligned(tags, lengths), np.cumsum([0, *lengths], dtype=np.intp)
    if not bounds[-1]:
        raise ValueError("there are no tokens to learn from")
    gold = tagsets.encode(tags, bounds)

    has_words = options.word_key is not None or isinstance(next(filter(None, sentences))[0], str)
    templates, vocabulary = built_in.TEMPLATES if has_words else (), features.Vocabulary()
    batch = built_in.extractor(vocabulary, templates, options.word_key).extract(sentences)
    check_size(vocabulary.count, len(gold.tags))
    divisors, squares = batch.shrink_values()

    cuts, opens = _pieces(bounds)
    costs = (_cost_factors(gold) * (options.margin * squares / batch.n_tokens)).astype(np.float32)
    run = _core.kernels.ChainRun(batch, gold.codes, cuts, opens, np.where(gold.barred, -np.inf, 0), costs)
    history = _run_epochs(run, len(cuts) - 1, batch.n_tokens, options, on_epoch)

    # After an epoch without mistakes, more epochs would only draw the mean towards the last weights. So the
    # visits are doubled until the mean, too, tags every training token right.
    for doublings in range(_MOST_DOUBLINGS + 1):
        numbers, weights = run.mean(run.visits << doublings, np.frombuffer(divisors, np.float32))
        used = features.Vocabulary(*vocabulary.names(numbers.tobytes()))
        model = Model(gold.tags, templates, options.word_key, used, weights)
        if not history.converged or _is_right(model, sentences, gold):
            break
    return Fit(model, history)


def _is_right(model: Model, sentences: list[Any], gold: tagsets.Gold) -> bool:
    return list(chain.from_iterable(model.predict(sentences, 1))) == [
        gold.tags[i] for i in gold.codes.tolist()
    ]


def _cost_factors(gold: tagsets.Gold) -> NDArray[np.float64]:
    """Where entities are rare, missing one costs more than inventing one, or recall would lag far behind."""
    inside = schemes.in_entity(gold.tags)
    n_inside = int(np.count_nonzero(inside[gold.codes]))
    if not n_inside:
        return np.ones(len(gold.tags))
    rarity = min(max(math.sqrt((len(gold.codes) - n_inside) / n_inside), 1), 4)
    return np.where(inside, rarity, 1 / math.sqrt(rarity))


def _pieces(bounds: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.uint8]]:
    """Where the tokens are cut, and whether each cut lies between sentences."""
    long = np.flatnonzero(np.diff(bounds) > PIECE_TOKENS)
    within = [np.arange(bounds[i], bounds[i + 1], PIECE_TOKENS) for i in long]
    cuts = np.unique(np.concatenate([bounds, *within]))
    return cuts, np.isin(cuts, bounds).view(np.uint8)


def _run_epochs(
    run: ChainRun,
    n_pieces: int,
    n_tokens: int,
    options: Options,
    on_epoch: Callable[[dict[str, Any]], object] | None,
) -> History:
    history = History()
    patience = Patience(options.tol, options.n_iter_no_change, n_pieces, options.max_iter)
    generator = randomness.from_random_state(options.random_state)
    order, mistakes = np.arange(n_pieces, dtype=np.uint32), np.zeros(n_pieces, np.int32)
    while True:
        if options.shuffle:
            _core.kernels.shuffle(order, generator, n_pieces - 1, 0)
        run.visit(order, mistakes)
        wrong = int(mistakes.sum())
        history.extend([(int(np.count_nonzero(mistakes)), wrong, wrong / n_tokens)])
        patience.observe([wrong / max(history.mistakes[0], 1)])  # so that rare tags count, too
        if on_epoch is not None:
            on_epoch(history.record(-1))
        if not wrong:
            history.stop_reason, history.converged = "no_updates", True
        elif history.n_epochs >= patience.deadline:
            history.stop_reason = "no_progress" if history.n_epochs < options.max_iter else "max_iter"
        else:
            continue
        return history
