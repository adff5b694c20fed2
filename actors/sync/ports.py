"""What the sync actor takes, and whom it asks."""

from typing import Any

from ...messages.channels import LatestValue, Outbox
from ...messages.forgetting import Forget
from ...messages.memories import StoreAdvanced
from ...messages.ports import Ports
from ...messages.projects import ProjectMap
from ...messages.requests import StoreRequest
from ...messages.search import EmbedQuery, Recall
from ...messages.sync import (
    BrainRevised,
    GetSyncStatus,
    JoinServer,
    LeaveOutProject,
    LeaveServer,
    ReadBrain,
    RecallWithTeam,
    SyncNow,
    WriteBrain,
)

Change = StoreAdvanced | ProjectMap | BrainRevised
SyncMail = (
    JoinServer | LeaveServer | LeaveOutProject | GetSyncStatus | SyncNow | RecallWithTeam | Change
)


class SyncPorts(Ports, frozen=True):
    triage: Outbox[ReadBrain | WriteBrain]
    recall: Outbox[Recall]
    embedder: Outbox[EmbedQuery]
    eraser: Outbox[Forget]
    memory: Outbox[StoreRequest[Any]]
    projects: LatestValue[ProjectMap]
