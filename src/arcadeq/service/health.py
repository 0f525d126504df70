"""The standard gRPC health service, telling the truth."""

import grpc
from grpc_health.v1 import health
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

from arcadeq.service.waits import Waits

LIVENESS = "liveness"
STUCK_SECONDS = 300.0


class Health(health.HealthServicer):
    """The unnamed check passes while the service can do its job.

    `liveness` passes while its main loop turns, even if that only waits for a peer.
    """

    def __init__(self, waits: Waits) -> None:
        super().__init__()
        self._waits = waits
        self.set("", HealthCheckResponse.NOT_SERVING)
        self.set(LIVENESS, HealthCheckResponse.SERVING)

    def Check(self, request: HealthCheckRequest, context: grpc.ServicerContext) -> HealthCheckResponse:
        if self._waits.seconds_since_turn() > STUCK_SECONDS:
            return HealthCheckResponse(status=HealthCheckResponse.NOT_SERVING)
        return super().Check(request, context)
