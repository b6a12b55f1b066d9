from .backends.model import Model as Model
from .grading.sandbox import Limits as Limits
from .runs.generate import generate as generate
from .scoring.score import score as score
from .tasks.reading import read_task as read_task
from .tasks.task import Task as Task
