"""Estimates tokens without a tokenizer. A fixed number of bytes per token would miss 40% of JSON's."""

import re

# The pieces that a tokenizer cuts text into before it merges. Most of them end up as one token.
_PIECE = re.compile(
    r"""
    (?<=[ ])[A-Za-z][a-z]{0,11} | [_./-]?[A-Z]?[a-z]{1,9} | [A-Z]{1,3}  # Words, and parts of names.
    | [0-9]{1,3} | [ ](?=[0-9])
    | [!-/:-@\[-`{-~]{1,4}\n*  # Punctuation.
    | \s{2,16} | \n
    | [\x80-\u2dff]{1,5} | [^\x00-\u2dff]  # Other alphabets, and then ideographs.
    """,
    re.VERBOSE,
)
_SAMPLES, _SAMPLE_LENGTH = 16, 1000


def estimate_tokens(text: str) -> int:
    sampled = _SAMPLES * _SAMPLE_LENGTH
    if len(text) <= sampled:
        return len(_PIECE.findall(text))
    step = len(text) // _SAMPLES
    pieces = sum(len(_PIECE.findall(text, n * step, n * step + _SAMPLE_LENGTH)) for n in range(_SAMPLES))
    return pieces * len(text) // sampled
