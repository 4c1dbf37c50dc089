from numpy import ndarray

def hsc_cells(
    bins: ndarray,
    sizes: ndarray,
    n_atoms: int,
    cell: int,
    soft: bool,
    signed_codes: bool,
    power: float,
    basis: ndarray | None,
    basis_steps: ndarray | None,
    out: ndarray,
) -> None:
    """Pool the votes of `code_pixels`, normalise, and multiply by the padded `basis`, if any.

    With `basis_steps`, the two are as `round_columns` gives them, and the product is in bytes.
    """
