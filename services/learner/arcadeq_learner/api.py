"""The learner's gRPC API."""

from collections.abc import Iterator

import grpc

from arcadeq.blueprint import Blueprint
from arcadeq.runs.folder import RunFolder
from arcadeq.service.shell import Shell, refusing
from arcadeq.v1 import learner_pb2_grpc
from arcadeq.v1.learner_pb2 import (
    ExportRequest,
    FilePiece,
    LearnerStatus,
    LearnerStatusRequest,
    LeaseRequest,
    Member,
    Orders,
    Results,
    WatchWeightsRequest,
    WeightsPiece,
    Welcome,
)
from arcadeq.wire.identity import WireError, check_peer
from arcadeq_learner.checks import check_member, check_results
from arcadeq_learner.export import export
from arcadeq_learner.finds import FindLog
from arcadeq_learner.ledger import Ledger
from arcadeq_learner.publisher import Publisher
from arcadeq_learner.roster import Roster


class LearnerApi(learner_pb2_grpc.LearnerServicer):
    def __init__(self, shell: Shell, folder: RunFolder, blueprint: Blueprint, roster: Roster, ledger: Ledger) -> None:
        self._shell, self._folder, self._blueprint_json = shell, folder, blueprint.model_dump_json()
        self.roster, self.ledger, self.publisher = roster, ledger, Publisher(blueprint.settings)
        self.finds, self._blueprint, self.finished = FindLog(), blueprint, False

    def CheckIn(self, request: Member, context: grpc.ServicerContext) -> Welcome:
        with refusing(context, WireError, grpc.StatusCode.FAILED_PRECONDITION):
            check_peer(self._shell.identity, request.identity)
            check_member(request)
        self.roster.check_in(request)
        welcome = Welcome(identity=self._shell.identity, blueprint_json=self._blueprint_json)
        if request.role == "env-server":
            welcome.policy_address = self.roster.assign(request.identity.name, "policy")
            welcome.replay_address = self.roster.assign(request.identity.name, "replay")
            welcome.replays.update(self.roster.seats("replay"))
        return welcome

    def Lease(self, request: LeaseRequest, context: grpc.ServicerContext) -> Orders:
        if request.member not in self.roster.members():
            context.abort(grpc.StatusCode.UNAVAILABLE, f"{request.member} has not checked in.")
        return self._with_weights(self.ledger.lease(request.member))

    def Report(self, request: Results, context: grpc.ServicerContext) -> Orders:
        with refusing(context):
            check_results(request, self._blueprint)
        if (orders := self.ledger.report(request)) is None:
            context.abort(grpc.StatusCode.NOT_FOUND, f"Lease {request.lease} has expired.")
        self.finds.add(request.finds)
        orders.finds.extend(self.finds.after(request.heard))
        return self._with_weights(orders)

    def WatchWeights(self, request: WatchWeightsRequest, context: grpc.ServicerContext) -> Iterator[WeightsPiece]:
        return self.publisher.watch(context.is_active)

    def GetStatus(self, request: LearnerStatusRequest, context: grpc.ServicerContext) -> LearnerStatus:
        return LearnerStatus(
            identity=self._shell.identity,
            blueprint_json=self._blueprint_json,
            finished=self.finished,
            progress_json=self.ledger.progress().model_dump_json(),
            members=[self._shell.member(), *self.roster.members().values()],
        )

    def Export(self, request: ExportRequest, context: grpc.ServicerContext) -> Iterator[FilePiece]:
        return export(self._folder)

    def _with_weights(self, orders: Orders) -> Orders:
        orders.min_weights_version = self.publisher.oldest_usable_version
        return orders
