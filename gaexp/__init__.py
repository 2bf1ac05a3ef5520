"""Train small neural networks with genetic algorithms, and find out which method wins."""

import lazy_loader

__version__ = "0.2.0.dev0"

# __init__.pyi lists the public names. Each is imported on first use, so that the command line
# starts quickly, and training from Python loads neither Hydra nor MLflow.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
