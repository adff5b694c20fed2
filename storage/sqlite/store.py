"""The store, in the product's own words: one attribute for each thing that it keeps."""

from .database import Database
from .deliveries import Deliveries
from .events import Events
from .forgetting import Forgetting
from .insights import Insights
from .learning.failures import Failures
from .learning.results import Results
from .learning.sessions import Sessions
from .learning.tallies import Tallies
from .marks import Marks
from .memories import Memories
from .passages import Passages
from .projects import Projects
from .recurrence import Recurrence
from .rules import Rules
from .triage import Proposals
from .vectors import Vectors
from .watching import Files


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.transaction = database.transaction
        self.close = database.close
        self.memories = Memories(database)
        self.projects = Projects(database, self.memories)
        self.events = Events(database)
        self.insights = Insights(database)
        self.marks = Marks(database)
        self.forgetting = Forgetting(database)
        self.files = Files(database)
        self.failures = Failures(database)
        self.sessions = Sessions(database)
        self.deliveries = Deliveries(database)
        self.results = Results(database)
        self.tallies = Tallies(database)
        self.vectors = Vectors(database)
        self.recurrence = Recurrence(database)
        self.rules = Rules(database, self.memories)
        self.passages = Passages(database)
        self.proposals = Proposals(database)
