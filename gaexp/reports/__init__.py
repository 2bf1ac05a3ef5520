"""From stored runs to statistics, figures and pages. A table's sweep needs no Numba."""
