"""A CTranslate2 model's tokenizer, from either kind of file."""

from pathlib import Path
from typing import Protocol

TOKENIZERS = (
    "spiece.model",
    "sentencepiece.model",
    "sentencepiece.bpe.model",
    "source.spm",
    "tokenizer.json",
)
UNKNOWN = "<unk>"


class Vocabulary(Protocol):
    def encode(self, text: str) -> list[str]: ...

    def knows(self, text: str) -> bool:
        """Return whether the vocabulary can spell `text`."""

    def decode(self, tokens: list[str]) -> str:
        """Return the tokens' text. A character outside the vocabulary is `UNKNOWN`."""


def vocabulary_in(folder: Path) -> Vocabulary:
    path = next(path for name in TOKENIZERS if (path := folder / name).is_file())
    return _Tokenizers(path) if path.suffix == ".json" else _SentencePiece(path)


class _SentencePiece:
    def __init__(self, path: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        self._pieces = SentencePieceProcessor(model_proto=path.read_bytes())

    def encode(self, text: str) -> list[str]:
        return list(self._pieces.encode(text, out_type=str))

    def knows(self, text: str) -> bool:
        return self._pieces.unk_id() not in self._pieces.encode(text)

    def decode(self, tokens: list[str]) -> str:
        return str(self._pieces.decode(tokens)).replace(" ⁇ ", UNKNOWN).replace("▁", " ")


class _Tokenizers:
    def __init__(self, path: Path) -> None:
        from tokenizers import Tokenizer

        try:
            self._tokenizer = Tokenizer.from_file(str(path))
        except Exception as error:  # It raises nothing narrower.
            raise ValueError(str(error)) from None
        self._tokenizer.no_truncation()

    def encode(self, text: str) -> list[str]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).tokens)

    def knows(self, text: str) -> bool:
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids
        return self._tokenizer.token_to_id(UNKNOWN) not in ids

    def decode(self, tokens: list[str]) -> str:
        return "".join(tokens).replace("▁", " ")
