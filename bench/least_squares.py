"""One step of a robust least-squares fit of parameters' logarithms, each with a normal prior."""

from collections.abc import Iterable

Vector = list[float]


def solve(rows: list[Vector]) -> Vector:
    """Gauss-Jordan elimination of a positive definite system, whose last column is its right side."""
    for index, pivot in enumerate(rows):
        pivot[:] = [value / pivot[index] for value in pivot]
        for row in rows:
            if row is not pivot and row[index]:
                row[:] = [own - row[index] * other for own, other in zip(row, pivot, strict=True)]
    return [row[-1] for row in rows]


def gauss_newton_step(
    terms: Iterable[tuple[Vector, float]], priors: list[tuple[float, float]], scatter: float
) -> Vector:
    """A term is a point's derivatives followed by its error, and its weight. A prior is how far a parameter lies from
    its first guess, and its standard deviation. Errors beyond `scatter` weigh less, as in a Cauchy distribution."""
    system = [[0.0] * (len(priors) + 1) for _ in priors]
    for line, share in terms:
        weight = share / (scatter**2 + line[-1] ** 2)
        for slope, row in zip(line, system, strict=False):
            if slope:
                row[:] = [total + weight * slope * each for total, each in zip(row, line, strict=True)]
    for index, (offset, spread) in enumerate(priors):
        system[index][index] += 1 / spread**2
        system[index][-1] += offset / spread**2
    return [-each for each in solve(system)]
