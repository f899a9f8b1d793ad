"""The rival for scoring text: fastText, with the preprocessing that its tutorial asks for.

python benchmarks/by_fasttext.py train DATA MODEL
python benchmarks/by_fasttext.py predict DATA MODEL OUTPUT
"""

import csv
import random
import re
import sys
import tempfile

import fasttext

MARKS = re.compile(r"([^\w\s])")


def read(path: str) -> list[tuple[str, str]]:
    with open(path, newline="", encoding="utf-8") as file:  # noqa: PTH123
        rows = csv.reader(file)
        next(rows)
        return [(" ".join(MARKS.sub(r" \1 ", text.lower()).split()), label) for text, label in rows]


def main(step: str, data: str, model_path: str, output: str = "") -> None:
    rows = read(data)
    if step == "predict":
        labels, chances = fasttext.load_model(model_path).predict([text for text, _ in rows])
        with open(output, "w", encoding="utf-8") as file:  # noqa: PTH123
            file.write("label,p\n")
            file.writelines(
                f"{own[0][9:]},{chance[0]}\n" for own, chance in zip(labels, chances, strict=True)
            )
        return
    random.Random(0).shuffle(rows)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(f"__label__{label} {text}\n" for text, label in rows)
        file.flush()
        settings = {"epoch": 25, "lr": 0.5, "wordNgrams": 2, "dim": 50, "thread": 2, "verbose": 0}
        fasttext.train_supervised(file.name, **settings).save_model(model_path)


if __name__ == "__main__":
    main(*sys.argv[1:])
