# Sentences of tokens to a batch of numbered features.

from cpython.bytes cimport PyBytes_AsString

cdef enum:
    QUEUE_BYTES = 4096  # of names, looked up together


cpdef tuple tokens_of(sentence, Py_ssize_t number):
    if type(sentence) is not list and type(sentence) is not tuple:
        if isinstance(sentence, (str, bytes)):
            raise TypeError(
                f"sentence {number} is the string {sentence!r:.60}, but must be a list of tokens, "
                "such as text.split()"
            )
        if isinstance(sentence, (Mapping, set, frozenset)) or not (
            hasattr(sentence, "__iter__") or hasattr(sentence, "__getitem__")
        ):
            raise TypeError(f"sentence {number} must be a list of tokens, not {sentence!r:.60}")
    return tuple(sentence)


@cython.final
cdef class Extractor:
    """With templates, tokens are words, or else dicts that hold a word under `word_key`.

    Without, they are dicts or lists of features. Threads may share it, unless its vocabulary is growing.
    """

    cdef Vocabulary vocabulary
    cdef Lexicon lexicon
    cdef object word_key
    cdef bint takes_features

    def __cinit__(self, Vocabulary vocabulary not None, templates, word_key):
        self.vocabulary, self.word_key = vocabulary, word_key
        self.lexicon = Lexicon(vocabulary, templates) if templates else None
        self.takes_features = self.lexicon is None or word_key is not None

    def extract(self, sentences, Py_ssize_t first=0):
        """The batch of these sentences, which errors number from `first`."""
        cdef Batch batch = Batch.__new__(Batch)
        put_index(&batch.bounds, 0)
        put_index(&batch.starts, 0)
        for sentence in sentences:
            self.put_sentence(tokens_of(sentence, first + batch.n_sentences), batch, first)
            put_index(&batch.bounds, batch.n_tokens)
            batch.n_sentences += 1
        batch.n_features = self.vocabulary.count
        return batch

    cdef int put_sentence(self, tuple tokens, Batch batch, Py_ssize_t first) except -1:
        cdef Py_ssize_t t = 0, count = len(tokens)
        cdef list words = []  # keeps them alive, whatever the cache does
        cdef const Word* window[2 * REACH + 1]
        cdef int k
        try:
            if self.lexicon is not None:
                for t in range(count):
                    words.append(self.lexicon.word(self.word_of(tokens[t]), batch))
                    if t % 1024 == 1023:
                        PyErr_CheckSignals()
                for k in range(2 * REACH):
                    window[k + 1] = self.word_at(words, k - REACH, count)
            for t in range(count):
                if self.lexicon is not None:
                    for k in range(2 * REACH):
                        window[k] = window[k + 1]
                    window[2 * REACH] = self.word_at(words, t + REACH, count)
                    self.lexicon.put_features(&window[REACH], batch)
                if self.takes_features:
                    self.put_own_features(tokens[t], batch)
                put_index(&batch.starts, n_numbers(batch))
                if batch.name.size > QUEUE_BYTES or t == count - 1:
                    self.vocabulary.answer(&batch.name, <int32_t*>batch.numbers.data)
                    if len(batch.keep):
                        batch.keep = []
                    PyErr_CheckSignals()
        except (TypeError, ValueError, OverflowError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"sentence {first + batch.n_sentences}, token {t}: {error}") from None
        batch.n_tokens += count
        batch.longest = max(batch.longest, count)
        return 0

    cdef inline const Word* word_at(self, list words, Py_ssize_t t, Py_ssize_t count) except NULL:
        return <const Word*>PyBytes_AsString(words[t] if 0 <= t < count else self.lexicon.outside)

    cdef inline word_of(self, token):
        if self.word_key is None:
            if type(token) is str or isinstance(token, str):
                return token
            raise TypeError(f"this tagger's tokens are strings, not {token!r:.60}")
        word = token.get(self.word_key) if type(token) is dict or isinstance(token, Mapping) else None
        if isinstance(word, str):
            return word
        raise TypeError(f"it must be a dict with a string under {self.word_key!r}, not {token!r:.60}")

    cdef int put_own_features(self, token, Batch batch) except -1:
        if type(token) is not dict and (isinstance(token, (str, bytes)) or not hasattr(token, "__len__")):
            raise TypeError(f"this tagger's tokens are dicts or lists of features, not {token!r:.60}")
        while batch.values.size < batch.numbers.size:  # those of the built-in features
            put_value(batch, 1)
        return put_collection(batch, None, token, 0)
