"""Tables with every kind of column, and rows that a model has never seen the like of."""

import numpy as np
import pandas as pd


def shop(task, rows=400, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "price": rng.lognormal(size=rows).round(2),
            "weight": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows)),
            "town": rng.choice(["Ayr", "Bath", "Cork", "Derry", None], rows),
            "member": rng.random(rows) < 0.5,
            "sold": pd.to_datetime(rng.integers(15 * 10**8, 16 * 10**8, rows), unit="s"),
        }
    )
    signal = np.log(frame.price) + frame.weight.fillna(1) * frame.member + (frame.town == "Cork")
    signal += (frame.sold.dt.day_of_week > 4) + np.sin(frame.sold.dt.day_of_year / 58)
    signal += frame.sold.dt.hour / 12 + rng.normal(size=rows) * (0.2 + 0.5 * frame.member)
    signal = signal.to_numpy()
    if task == "regression":
        return frame, np.exp(signal / 3)
    if task == "binary":
        return frame, np.where(signal > 1.7, "yes", "no")
    return frame, np.digitize(signal, [1, 2.5])


def odd_rows(rows=60):
    frame = shop("binary", rows, seed=1)[0]
    frame.loc[:4, "price"] = [np.nan, np.inf, -1e9, 0, 1e99]
    frame.loc[3:6, "town"] = ["Elgin", None, "O'Hare", "Zürich"]
    frame.loc[6:9, "sold"] = pd.to_datetime(["1969-12-31", "2000-12-31", "2100-03-01", None])
    return frame
