"""Write the small made-up tables that the how-tos in docs/how-to/ use."""

import sys
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit


def customers(rng, n):
    months, calls = rng.integers(1, 72, n), rng.poisson(1.2, n)
    plan = rng.choice(["monthly", "yearly"], n)
    risk = expit(-5.2 - 0.07 * months + 1.2 * calls + 2.5 * (plan == "monthly"))
    return pl.DataFrame(
        {
            "months": months,
            "support_calls": calls,
            "plan": plan,
            "bill": rng.uniform(20, 90, n).round(2),
            "churn": np.where(rng.random(n) < risk, "left", "stayed"),
        }
    )


def demand(rng, n):
    days = pl.Series([date(2024, 1, 1) + timedelta(day) for day in range(n)])
    price, weekend = rng.uniform(4, 6, n).round(2), days.dt.weekday().to_numpy() > 5
    mean = 160 + np.arange(n) / 20 + 40 * weekend - 15 * price
    return pl.DataFrame({"date": days, "price": price, "units": rng.poisson(mean)})


def loans(rng, n):
    income, debt = rng.lognormal(10.6, 0.4, n).round(-2), rng.uniform(0, 0.8, n).round(2)
    late = rng.poisson(0.5, n)
    risk = expit(-3 - 1.5 * np.log(income / 40_000) + 9 * np.maximum(debt - 0.35, 0) + 0.9 * late)
    return pl.DataFrame(
        {
            "income": income,
            "debt_ratio": debt,
            "late_payments": late,
            "region": rng.choice(["north", "south"], n),
            "default": np.where(rng.random(n) < risk, "yes", "no"),
        }
    )


def policies(rng, n):
    age, area = rng.integers(18, 80, n), rng.choice(["city", "town", "country"], n)
    years = rng.uniform(0.1, 2, n).round(2)
    rate = (0.1 + 0.9 * np.exp((18 - age) / 10)) * np.where(area == "city", 2, 1)
    claims = rng.poisson(rate * years)
    return pl.DataFrame({"age": age, "area": area, "years": years, "claims": claims})


def tables(rng):
    days = demand(rng, 758)
    yield "demand", days[:730]
    for week, rows in enumerate(days[730:].iter_slices(7), 1):
        yield f"plan{week}", rows.drop("units")
        yield f"sold{week}", rows
    for name, draw in {"customers": customers, "loans": loans, "policies": policies}.items():
        yield name, draw(rng, 4000)
        yield f"new_{name}", draw(rng, 3000)


folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)
for name, table in tables(np.random.default_rng(0)):
    table.write_csv(folder / f"{name}.csv")
