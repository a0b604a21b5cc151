"""The tagger's tokens as numbered features. Wider vectors would not help, so this is compiled once."""

include "buffer.pxi"  # memory that grows
include "vocabulary.pxi"  # the number of each feature's name
include "batch.pxi"  # sentences of numbered features
include "words.pxi"  # the built-in features of a word
include "given.pxi"  # features given as dicts and lists
include "extractor.pxi"  # sentences to a batch
