"""The type of each mailbox that more than one part of the product writes to."""

from .health import ListInsights
from .learning import AgentsRequest
from .maintenance import Erase, GetSourceTallies, Import, InvalidInput, Reindex, ResolveIds
from .memories import MemoryQuery
from .pipeline import Judged
from .recurrence import RecurrenceRequest
from .search import VectorsRequest
from .supervision import CatchUp, Insight, InsightCleared, Report, Tick
from .triage import TriageRequest
from .watching import FilesRequest

StoreRequest = (
    MemoryQuery
    | ListInsights
    | Insight
    | InsightCleared
    | ResolveIds
    | Import
    | Reindex
    | FilesRequest
    | AgentsRequest
    | VectorsRequest
    | RecurrenceRequest
    | TriageRequest
)
MemoryMail = Judged | InvalidInput | StoreRequest | Erase | GetSourceTallies | Tick
MetacognitionMail = Report | CatchUp | Tick
