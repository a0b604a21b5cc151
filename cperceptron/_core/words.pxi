# The built-in features. A template names one or two parts, each an aspect of the word at some offset.
# A feature's name is the byte BUILT_IN, the template's number, and its parts with BETWEEN between them.
# UTF-8 uses none of these bytes, so two different features never share a name.

cdef enum:
    BUILT_IN = 0xFF
    BETWEEN = 0xFE
    NO_WORD = 0xFD  # every aspect of the places before and after a sentence
    REACH = 2  # the largest offset
    MAX_TEMPLATES = 32
    MAX_AFFIX = 5
    CACHED_WORDS = 50000
    CACHED_BYTES = 200  # the longest text that is kept

cdef enum:  # the aspects
    BIAS, FORM, LOWER, SHAPE, PREFIX
    SUFFIX = PREFIX + MAX_AFFIX
    N_ASPECTS = SUFFIX + MAX_AFFIX

ASPECTS = ("bias", "form", "lower", "shape") + tuple(
    [f"{side}{length}" for side in ("prefix", "suffix") for length in range(1, MAX_AFFIX + 1)]
)

cdef struct Part:
    int aspect, offset

cdef struct Template:
    int n_parts
    Part parts[2]

cdef struct Stretch:
    uint32_t start, stop

cdef struct Word:  # It is followed by the text that its aspects lie in, and by SLACK.
    int32_t numbers[MAX_TEMPLATES]  # of the feature that it gives each template of one part
    Stretch aspects[N_ASPECTS]

cdef enum:  # symbols that stand for no letter
    UNKNOWN, ITSELF, NOTHING

cdef uint8_t SYMBOLS[0x110000]  # each character's symbol in a shape, filled in as it is met


cdef uint8_t find_symbol(int code) except 0:
    import unicodedata

    character = chr(code)
    category = unicodedata.category(character)
    if category == "Lo":  # In a script without case, the script's initial tells kana from kanji.
        return ord(unicodedata.name(character, "L")[0])
    if category in ("Lu", "Lt"):
        return ord("X")
    return {"L": ord("x"), "N": ord("d"), "M": NOTHING}.get(category[0], ITSELF)


cdef inline bint continues(char byte) noexcept:
    """Whether a byte of UTF-8 is not the first of its character."""
    return <uint8_t>byte & 0xC0 == 0x80


cdef int put_shape(Buffer* text, Stretch form) except -1:
    """Add the symbols of a word that is already in `text`, without repeats: "McCoy-2" gives "XxXx-d"."""
    cdef Py_ssize_t start, i = form.start
    cdef int code, symbol, previous = -1
    while i < form.stop:
        start, code = i, <uint8_t>text.data[i]
        i += 1
        while i < form.stop and continues(text.data[i]):
            code = code << 6 | text.data[i] & 0x3F
            i += 1
        if i - start > 1:
            code &= (1 << 5 * (i - start) + 1) - 1
        if SYMBOLS[code] == UNKNOWN:
            SYMBOLS[code] = find_symbol(code)
        symbol = 256 + code if SYMBOLS[code] == ITSELF else SYMBOLS[code]
        if symbol == previous or symbol == NOTHING:
            continue
        previous = symbol
        if symbol < 256:
            put_byte(text, symbol)
        else:
            for start in range(start, i):
                put_byte(text, text.data[start])
    return 0


cdef int put_aspects(Buffer* text, word, Stretch* aspects, list keep) except -1:
    """Add the texts of a word's aspects, and say where each lies."""
    cdef Py_ssize_t start = text.size, i, n
    cdef uint8_t bits = 0
    put_text(text, word, keep)
    for i in range(start, text.size):
        bits |= text.data[i]
    if bits < 0x80:
        n = text.size - start
        extend(text, n)
        for i in range(start, start + n):
            text.data[i + n] = text.data[i] + 32 * (ord("A") <= text.data[i] <= ord("Z"))
    else:
        import unicodedata

        word, text.size = unicodedata.normalize("NFC", word), start
        put_text(text, word, keep)
        n = text.size - start
        put_text(text, word.lower(), keep)
    if text.size > MAX_UNITS // 2:
        raise ValueError("a word is longer than 500 MB")
    cdef Stretch lower = Stretch(start + n, text.size)
    aspects[BIAS], aspects[FORM], aspects[LOWER] = Stretch(start, start), Stretch(start, start + n), lower
    put_shape(text, aspects[FORM])
    aspects[SHAPE] = Stretch(lower.stop, text.size)

    cdef Stretch prefix = Stretch(lower.start, lower.start), suffix = Stretch(lower.stop, lower.stop)
    for n in range(MAX_AFFIX):
        if prefix.stop < lower.stop:
            prefix.stop += 1
            suffix.start -= 1
            while prefix.stop < lower.stop and continues(text.data[prefix.stop]):
                prefix.stop += 1
            while continues(text.data[suffix.start]):
                suffix.start -= 1
        aspects[PREFIX + n], aspects[SUFFIX + n] = prefix, suffix
    return 0


cdef inline int ask_for(
    Buffer* queue, Py_ssize_t target, int template, const Part* parts, const Word* first, const Word* second
) except -1:
    """Queue the name of a template's feature. `second` is NULL if it has one part."""
    cdef Stretch a = first.aspects[parts[0].aspect], b = Stretch(0, 0)
    if second:
        b = second.aspects[parts[1].aspect]
    cdef Py_ssize_t size_a = a.stop - a.start, size_b = b.stop - b.start
    cdef char* name = begin_name(queue, 2 + size_a + (1 + size_b if second else 0), target)
    name[0], name[1] = <char>BUILT_IN, template
    name = copy_padded(name + 2, <const char*>first + a.start, size_a)
    if second:
        name[0] = <char>BETWEEN
        name = copy_padded(name + 1, <const char*>second + b.start, size_b)
    end_name(name)
    return 0


@cython.final
cdef class Lexicon:
    """Gives words their features. What depends on one word alone is worked out once, and cached."""

    cdef Vocabulary vocabulary
    cdef Template templates[MAX_TEMPLATES]
    cdef int n_templates
    cdef dict cache  # from a word to the bytes of its Word
    cdef bytes outside  # the Word of the places before and after a sentence

    def __cinit__(self, Vocabulary vocabulary not None, templates):
        cdef int i, k
        if not 0 < len(templates) <= MAX_TEMPLATES:
            raise ValueError(f"there must be 1 to {MAX_TEMPLATES} templates")
        for i, parts in enumerate(templates):
            if not 0 < len(parts) <= 2 or any([abs(offset) > REACH for _, offset in parts]):
                raise ValueError(f"a template has one or two parts, at most {REACH} words away")
            self.templates[i].n_parts = len(parts)
            for k, (aspect, offset) in enumerate(parts):
                self.templates[i].parts[k] = Part(ASPECTS.index(aspect), offset)
        self.vocabulary, self.n_templates, self.cache = vocabulary, len(templates), {}
        self.outside = self.analyse(None, Batch())

    cdef bytes analyse(self, text, Batch room):
        cdef Word word
        cdef int i
        memset(&word, 0, sizeof(Word))
        room.words.size = 0
        extend(&room.words, sizeof(Word))
        if text is None:
            put_byte(&room.words, NO_WORD)
            for i in range(N_ASPECTS):
                word.aspects[i] = Stretch(sizeof(Word), sizeof(Word) + 1)
        else:
            put_aspects(&room.words, text, word.aspects, room.keep)
        memset(extend(&room.words, SLACK), 0, SLACK)
        cdef Word* whole = <Word*>room.words.data
        whole[0] = word
        for i in range(self.n_templates):
            if self.templates[i].n_parts == 1:
                ask_for(&room.name, i, i, self.templates[i].parts, whole, NULL)
        self.vocabulary.answer(&room.name, whole.numbers)
        return contents(&room.words)

    cdef bytes word(self, text, Batch room):
        """The bytes of a string's Word. The queue of names must be empty."""
        found = self.cache.get(text)
        if found is None:
            found = self.analyse(text, room)
            if len(self.cache) >= CACHED_WORDS:
                self.cache.clear()
            if room.words.size <= <Py_ssize_t>sizeof(Word) + CACHED_BYTES:
                self.cache[text] = found
        return <bytes>found

    cdef int put_features(self, const Word** here, Batch batch) except -1:
        """Add the features of the word at `here`, which has REACH others on each side."""
        cdef Py_ssize_t first = n_numbers(batch)
        cdef int32_t* numbers = <int32_t*>extend(&batch.numbers, self.n_templates * sizeof(int32_t))
        cdef const Part* parts
        cdef int i
        for i in range(self.n_templates):
            parts = self.templates[i].parts
            numbers[i] = here[parts[0].offset].numbers[i]
            if self.templates[i].n_parts == 2:
                ask_for(&batch.name, first + i, i, parts, here[parts[0].offset], here[parts[1].offset])
        return 0
