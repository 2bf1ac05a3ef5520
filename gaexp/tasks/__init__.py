"""Problems without a table, in which a network earns a reward."""
