"""The rival: what `nextmove run` and `predict` do, glued together from scikit-learn.

python benchmarks/by_hand.py run|fit SET MODEL
python benchmarks/by_hand.py predict SET MODEL OUTPUT
"""

import sys
from email import message_from_bytes

import joblib
import numpy as np
import pandas as pd
from PIL import Image
from sets import Set, open_set
from sklearn import compose, ensemble, linear_model, model_selection, pipeline, preprocessing, svm
from sklearn.feature_extraction.text import TfidfVectorizer


def as_text(raw: bytes) -> str:
    message = message_from_bytes(raw)
    parts = (
        part.get_payload(decode=True) for part in message.walk() if part.get_content_maintype() == "text"
    )
    return "\n".join([*map(str, message.values()), *(part.decode("latin-1") for part in parts if part)])


def read(data: Set, side: str):
    if data.kind == "image":
        paths = sorted(data.side(side).glob("*/*"))
        pixels = [np.asarray(Image.open(path).convert("RGB").resize((28, 28))).ravel() for path in paths]
        return np.stack(pixels) / 255, [path.parent.name for path in paths]
    if data.kind == "mail":
        paths = sorted(data.side(side).rglob("*.eml"))
        return [as_text(path.read_bytes()) for path in paths], [path.parent.name for path in paths]
    table = pd.read_csv(data.side(side)).drop(columns=[*data.ignore, *filter(None, [data.group])])
    labels = table.pop("label").to_numpy(str)
    return table["text"].fillna("").tolist() if data.kind == "text" else table.dropna(
        axis=1, how="all"
    ), labels


def usual_model(data: Set):
    if data.kind == "image":
        return linear_model.LogisticRegression(max_iter=200)
    if data.kind != "table":
        return pipeline.make_pipeline(
            TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True), svm.LinearSVC()
        )
    codes = preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    words = compose.make_column_selector(dtype_exclude="number")
    return pipeline.make_pipeline(
        compose.make_column_transformer((codes, words), remainder="passthrough"),
        ensemble.HistGradientBoostingClassifier(),
    )


def main(step: str, name: str, model_path: str, output: str = "") -> None:
    data = open_set(name)
    if step == "predict":
        pd.DataFrame(joblib.load(model_path).decision_function(read(data, "test")[0])).to_csv(output)
        return
    (inputs, labels), model = read(data, "train"), usual_model(data)
    on_folds = {"cv": model_selection.StratifiedKFold(shuffle=True, random_state=0), "n_jobs": -1}
    sizes = [1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0]
    if step == "run":
        model_selection.learning_curve(model, inputs, labels, train_sizes=sizes, shuffle=True, **on_folds)
        model_selection.cross_val_predict(model, inputs, labels, method="decision_function", **on_folds)
    joblib.dump(model.fit(inputs, labels), model_path)


if __name__ == "__main__":
    main(*sys.argv[1:])
