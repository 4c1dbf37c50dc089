from numpy import ndarray

def update_atoms(
    signals: ndarray,
    chosen: ndarray,
    coefficients: ndarray,
    atoms: ndarray,
    explained: ndarray,
    misfits: ndarray,
) -> None:
    """Refit the padded `atoms` (m, d) in turn, given the codes from `omp`.

    Fills in the energy that each atom explains, and the energy left of each signal.
    """
