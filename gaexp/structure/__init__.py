"""Structure search: a GA evolves networks of product and sum units, and gradients fit each one."""
