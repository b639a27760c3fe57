#!/usr/bin/env python3
"""Train gensim's skip-gram on the walks that `hetvec walks` prints, and report its speed as JSON.

Only gensim's training pass is timed: drawing the walks and counting the vocabulary are not.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path

from gensim.models import Word2Vec

from compare import DIM, LENGTH, NEGATIVES, WINDOW


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph")
    parser.add_argument("metapath")
    parser.add_argument("out", type=Path, help="folder for walks.txt and vectors.bin")
    parser.add_argument("--walks", type=int, default=10)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--hetvec", default="hetvec", help="path of the program")
    options = parser.parse_args()

    options.out.mkdir(parents=True, exist_ok=True)
    walks = options.out / "walks.txt"
    flags = [f"--metapath={options.metapath}", f"--walks={options.walks}", f"--length={LENGTH}"]
    with walks.open("wb") as file:
        subprocess.run([options.hetvec, "walks", *flags, "--", options.graph], stdout=file, check=True)

    model = Word2Vec(
        sg=1,
        vector_size=DIM,
        window=WINDOW,
        negative=NEGATIVES,
        sample=0,
        min_count=1,
        workers=options.threads,
    )
    # A corpus file is gensim's fastest input: its threads read it without the interpreter's lock.
    model.build_vocab(corpus_file=str(walks))
    began = time.perf_counter()
    _, tokens = model.train(corpus_file=str(walks), total_words=model.corpus_total_words, epochs=1)
    elapsed = time.perf_counter() - began

    model.wv.save_word2vec_format(str(options.out / "vectors.bin"), binary=True)
    print(json.dumps({"tokens": tokens, "tokens_per_second": tokens / elapsed}))


if __name__ == "__main__":
    main()
