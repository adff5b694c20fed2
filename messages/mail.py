"""The type of each mailbox that more than one part of the product writes to."""

from .health import ListInsights
from .learning import AgentsRequest
from .maintenance import Choose, Erase, Import, Invalid, Reindex, Vitals
from .memories import MemoryQuery
from .pipeline import Judged
from .recurrence import RecurrenceRequest
from .search import VectorsRequest
from .supervision import CatchUp, Cleared, Condition, Report, Tick
from .triage import TriageRequest
from .watching import FilesRequest

StoreRequest = (
    MemoryQuery
    | ListInsights
    | Condition
    | Cleared
    | Choose
    | Import
    | Reindex
    | FilesRequest
    | AgentsRequest
    | VectorsRequest
    | RecurrenceRequest
    | TriageRequest
)
MemoryMail = Judged | Invalid | StoreRequest | Erase | Vitals | Tick
MetacognitionMail = Report | CatchUp | Tick
