"""Write the background document frequencies that story assignment uses, from Baly et al.'s corpus.

python benchmarks/stem_frequencies.py DATA_DIRECTORY
"""

import gzip
import json
import sys
from collections import Counter
from pathlib import Path

from kcdwatch.stories.features import MAX_BODY_CHARACTERS, split_words, stem_word
from kcdwatch.stories.vectors import BACKGROUND_PATH, MIN_BACKGROUND_FREQUENCY
from kcdwatch.training.data.corpora import iter_baly_rows


def main() -> None:
    counts, article_count = Counter[str](), 0
    for row in iter_baly_rows(Path(sys.argv[1])):
        words = split_words(f"{row['title']} {row['content_original'][:MAX_BODY_CHARACTERS]}")
        counts.update(set(map(stem_word, set(words))))
        article_count += 1
    frequencies = {
        stem: round(count / article_count, 4)
        for stem, count in sorted(counts.items())
        if count / article_count > MIN_BACKGROUND_FREQUENCY
    }
    BACKGROUND_PATH.write_bytes(gzip.compress(json.dumps(frequencies).encode(), mtime=0))


if __name__ == "__main__":
    main()
