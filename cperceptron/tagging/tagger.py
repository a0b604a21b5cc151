"""`Tagger`: the structured perceptron, over lists of tokens."""

from __future__ import annotations

import operator
from contextlib import nullcontext
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from cperceptron._core import features
from cperceptron._linear.history import History
from cperceptron._support import checks, progress, threads
from cperceptron.tagging import schemes, training
from cperceptron.tagging import tags as tagsets
from cperceptron.tagging.columns import Layout
from cperceptron.tagging.model import Model, check_word_key

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import NDArray

    from cperceptron._support.files import Path
    from cperceptron._support.records import State

    Sentences = Iterable[Iterable[Any]]


class Tagger:
    """Gives each token of a sentence a tag: an averaged structured perceptron with Viterbi decoding.

    A token is a string, which gets built-in features, or else a dict or a list of features as
    sklearn-crfsuite takes them.

    Parameters
    ----------
    margin : float, default=1.0
        How far the right tags must lead before a sentence causes no update. 1 is about what one update adds
        to a token's score, and 0 is the classic rule.
    max_iter : int, default=100
        The most epochs.
    tol : float or None, default=0.03
        Progress is a fall in an epoch's mistakes by more than this share of the first epoch's. With None,
        training ends only at `max_iter` or after an epoch without mistakes.
    n_iter_no_change : int, default=2
        Training ends after this many epochs without progress, or more with under 400 sentences.
    shuffle : bool, default=True
        Whether each epoch visits the sentences in a new random order.
    random_state : int or None, default=0
        Seeds the shuffle.
    word_key : str, optional
        To add features to the built-in ones: each token is then a dict, with its word under this key.
    n_jobs : int, optional
        The most threads that `predict` uses, which help only with many tags. By default, the usable cores.
    verbose : bool, default=False
        Whether `fit` draws a progress bar, which needs tqdm.

    Attributes
    ----------
    tags : list
        The tags that it can give, sorted.
    history : list of dict
        For each epoch: `updates`, the sentences that caused one; `mistakes`, the tokens whose right tag did
        not lead by the margin; and `accuracy`, the share of the other tokens.
    stop_reason : {"no_updates", "no_progress", "max_iter"}
        Why training ended.

    Examples
    --------
    >>> from cperceptron import Tagger
    >>> sentences = [["the", "dog", "barks"], ["a", "cat", "sleeps"], ["dogs", "bark"]]
    >>> tags = [["DET", "NOUN", "VERB"], ["DET", "NOUN", "VERB"], ["NOUN", "VERB"]]
    >>> Tagger().fit(sentences, tags).tag(["the", "cat", "purrs"])
    [('the', 'DET'), ('cat', 'NOUN'), ('purrs', 'VERB')]
    """

    def __init__(
        self,
        *,
        margin: float = 1.0,
        max_iter: int = 100,
        tol: float | None = 0.03,
        n_iter_no_change: int = 2,
        shuffle: bool = True,
        random_state: int | None = 0,
        word_key: str | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.margin, self.max_iter, self.tol, self.n_iter_no_change = margin, max_iter, tol, n_iter_no_change
        self.shuffle, self.random_state, self.word_key = shuffle, random_state, word_key
        self.n_jobs, self.verbose = n_jobs, verbose
        self._options()
        self._fit: training.Fit | None = None
        self._layout: Layout | None = None  # of the file, if the command line trained it

    def __repr__(self) -> str:
        default, settings = Tagger()._settings(), self._settings()
        changed = (f"{name}={value!r}" for name, value in settings.items() if value != default[name])
        return f"Tagger({', '.join(changed)})"

    @property
    def tags(self) -> list[Any]:
        return list(self._fitted().model.tags)

    @property
    def history(self) -> list[dict[str, Any]]:
        return self._fitted().history.records()

    @property
    def stop_reason(self) -> str:
        return self._fitted().history.stop_reason

    def fit(self, sentences: Sentences, tags: Sentences) -> Self:
        """Train from the start. If it raises, for bad input or for Ctrl-C, the tagger is as it was.

        Parameters
        ----------
        sentences : list of lists of tokens
            All tokens are strings, or all are dicts or lists of features.
        tags : list of lists of str or of int
            A tag for each token. There may be up to 1,000 different ones.
        """
        options, sentences = self._options(), _listed(sentences)
        with progress.epoch_bar(options.max_iter) if self.verbose else nullcontext() as on_epoch:
            fit = training.fit(sentences, tags, options, on_epoch)
        self._fit, self._layout = fit, None
        return self

    def predict(self, sentences: Sentences) -> list[list[Any]]:
        """A list of tags for each sentence.

        Parameters
        ----------
        sentences : list of lists of tokens
            The tokens are of the same kind as in `fit`.
        """
        return self._fitted().model.predict(_listed(sentences), self.n_jobs)

    def tag(self, words: Iterable[Any]) -> list[tuple[Any, Any]]:
        """Each token of one sentence, paired with its tag, as NLTK's taggers give them.

        Parameters
        ----------
        words : list of tokens
            The tokens are of the same kind as in `fit`.
        """
        words = features.tokens_of(words, 0)
        return list(zip(words, self._fitted().model.tag([words])[0]))  # noqa: B905 (`strict` slows each call)

    def score(self, sentences: Sentences, tags: Sentences) -> float:
        """The share of tokens that `predict` gets right.

        Parameters
        ----------
        sentences : list of lists of tokens
            The tokens are of the same kind as in `fit`.
        tags : list of lists of str or of int
            The right tags. One that the tagger never saw counts as a mistake.
        """
        right, found = self._right_and_found(sentences, tags)
        hits: int = sum(map(operator.eq, chain.from_iterable(right), chain.from_iterable(found)))
        return int(hits) / sum(map(len, right))

    def entity_scores(self, sentences: Sentences, tags: Sentences) -> dict[str, Any]:
        """Precision, recall and F1 over whole entities, for tags such as B-PER, I-PER and O.

        An entity counts as found only if its first token, its last token and its type are all right.

        Parameters
        ----------
        sentences : list of lists of tokens
            The tokens are of the same kind as in `fit`.
        tags : list of lists of str
            The right tags.

        Returns
        -------
        dict
            `precision`, `recall`, `f1` and `count`, the number of true entities. `types` holds such a dict
            for each type of entity. A share of nothing is 0.
        """
        if not schemes.marks_entities(self.tags):
            raise ValueError("this tagger's tags do not mark entities, as B-PER, I-PER and O do; use score")
        return schemes.entity_scores(*self._right_and_found(sentences, tags))

    def top_features(self, tag: str | int, n: int = 10) -> list[tuple[str, float]]:
        """The features that speak most strongly for a tag, with their weights.

        Parameters
        ----------
        tag : str or int
            One of `tags`.
        n : int, default=10
            The most to list. Only positive weights are listed.
        """
        model = self._fitted().model
        weights = model.weights.features[:, self._number(tag)]
        return [(model.feature_name(i), float(weights[i])) for i in _highest(weights, n, above=0)]

    def top_transitions(self, tag: str | int | None, n: int = 10) -> list[tuple[Any, float]]:
        """The tags that are most favoured after a tag, with their weights. Impossible ones are left out.

        Parameters
        ----------
        tag : str, int or None
            One of `tags`, or None for the start of a sentence. In the result, None is its end.
        n : int, default=10
            The most to list.
        """
        following, transitions = [*self.tags, None], self._fitted().model.weights.transitions
        weights = transitions[-1, :-1] if tag is None else transitions[self._number(tag)]
        return [(following[i], float(weights[i])) for i in _highest(weights, n, above=-np.inf)]

    def save(self, path: Path) -> None:
        """Write the tagger to a file that `cperceptron.load` opens.

        Parameters
        ----------
        path : str or path-like
            A file that is already there is replaced only once the new one is complete.
        """
        from cperceptron._support import modelfile

        model, history = self._fitted()
        state = {"settings": self._settings(), "model": model.to_state(), "history": history.to_state()}
        modelfile.write(path, "tagger", {**state, "layout": self._layout and self._layout.to_state()})

    @classmethod
    def _from_state(cls, state: State, version: int) -> Self:
        tagger = cls(**state["settings"])
        tagger._fit = training.Fit(Model.from_state(state["model"]), History.from_state(state["history"]))
        tagger._layout = None if state["layout"] is None else Layout.from_state(state["layout"])
        return tagger

    def _options(self) -> training.Options:
        threads.check_jobs(self.n_jobs)
        checks.flag("verbose", self.verbose)
        seed = self.random_state
        return training.Options(
            checks.number("margin", self.margin, at_least=0, below=1e6),
            checks.integer("max_iter", self.max_iter, at_least=1),
            None if self.tol is None else checks.number("tol", self.tol, at_least=0),
            checks.integer("n_iter_no_change", self.n_iter_no_change, at_least=1),
            checks.flag("shuffle", self.shuffle),
            None if seed is None else checks.integer("random_state", seed, at_least=0, at_most=2**128),
            check_word_key(self.word_key),
        )

    def _settings(self) -> dict[str, Any]:
        return {
            **self._options()._asdict(),
            "n_jobs": self.n_jobs and int(self.n_jobs),
            "verbose": bool(self.verbose),
        }

    def _fitted(self) -> training.Fit:
        if self._fit is None:
            raise NotFittedError(
                "this Tagger is not trained yet: call fit, or open one with cperceptron.load"
            )
        return self._fit

    def _takes_strings(self) -> bool:
        model = self._fitted().model
        return bool(model.templates) and model.word_key is None

    def _number(self, tag: object) -> int:
        if tag not in self.tags:
            raise ValueError(f"{tag!r} is not one of this tagger's tags, {self.tags!r:.200}")
        return self.tags.index(tag)

    def _right_and_found(self, sentences: Sentences, tags: Sentences) -> tuple[list[Any], list[Any]]:
        found = self.predict(sentences)
        right = tagsets.aligned(tags, list(map(len, found)))
        if not any(right):
            raise ValueError("there are no tokens to score")
        example, own = tagsets.distinct(right)[0], self.tags[0]
        if type(example) is not type(own):
            raise TypeError(f"this tagger's tags are like {own!r}, but those given are like {example!r}")
        return right, found


class NotFittedError(ValueError, AttributeError):
    """Both, as in scikit-learn, so that `hasattr(tagger, "tags")` is False before training."""


def _listed(sentences: object) -> list[Any]:
    return tagsets.listed("sentences", sentences, "lists of tokens")


def _highest(weights: NDArray[np.float32], n: int, above: float) -> list[int]:
    held = np.flatnonzero(weights > above)
    order = np.argsort(-weights[held], kind="stable")[: checks.integer("n", n, at_least=0)]
    return [int(i) for i in held[order]]
