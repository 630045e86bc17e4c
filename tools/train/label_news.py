"""Label news with a trained spaCy pipeline, to teach the fast tagger.

python -m tools.train.label_news PIPELINE OUT_FOLDER CORPUS.jsonl.gz...
"""

import argparse
import gzip
from collections.abc import Iterator
from pathlib import Path

import orjson
import spacy


def texts(corpus: Path) -> Iterator[tuple[str, str]]:
    with gzip.open(corpus) as lines:
        for record in map(orjson.loads, lines):
            yield record["text"], record["id"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipeline")
    parser.add_argument("out", type=Path)
    parser.add_argument("corpora", type=Path, nargs="+")
    args = parser.parse_args()
    nlp = spacy.load(args.pipeline, enable=["ner"])
    for corpus in args.corpora:
        with (args.out / corpus.stem).open("wb") as out:
            for doc, id_ in nlp.pipe(texts(corpus), as_tuples=True, batch_size=32):
                entities = [
                    {"start": e.start_char, "end": e.end_char, "label": e.label_} for e in doc.ents
                ]
                record = {"id": id_, "text": doc.text, "entities": entities}
                out.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))


if __name__ == "__main__":
    main()
