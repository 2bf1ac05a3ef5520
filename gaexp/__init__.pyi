from .api import formula as formula
from .api import minimise as minimise
from .api import mlp as mlp
from .api import network as network
from .api import objective_for as objective_for
from .api import to_sympy as to_sympy
from .api import train as train
from .errors import UserError as UserError
from .estimators import Classifier as Classifier
from .estimators import Regressor as Regressor
from .objectives.objective import Objective as Objective
from .problems.problem import Problem as Problem
from .sweeps.api import run as run
from .tracking.models import open_model as open_model
from .trainers.ask_tell import AskTell as AskTell
from .trainers.bp import Backprop as Backprop
from .trainers.cmaes import CMAES as CMAES
from .trainers.de import DE as DE
from .trainers.es import ES as ES
from .trainers.ga import GA as GA
from .trainers.hybrid import Hybrid as Hybrid
from .trainers.pso import PSO as PSO
from .trainers.random_search import RandomSearch as RandomSearch
from .trainers.trainer import Init as Init
from .trainers.trainer import Stop as Stop
from .training import Result as Result

__version__: str
