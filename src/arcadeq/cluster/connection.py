"""Reaching the run's workloads and pods through the Kubernetes API."""

import base64
import contextlib
import json
import os
import secrets
import select
import socket
import socketserver
import threading
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from kubernetes import client, config
from kubernetes.stream import portforward
from urllib3.exceptions import HTTPError

from arcadeq.errors import ArcadeqError
from arcadeq.secret import SECRET, Secret

GRPC_PORT = 50051
SECRET_NAME = "arcadeq"
SCALABLE = {"env-server": "deployment", "policy": "deployment", "replay": "stateful_set"}
REQUEST_SECONDS = 15


class Cluster:
    def __init__(self, context: str | None, namespace: str, inside: bool = False) -> None:
        """`inside` is for a pod of the cluster, which has its own credentials and can reach Services."""
        self._namespace, self._inside = namespace, inside
        try:
            config.load_incluster_config() if inside else config.load_kube_config(context=context)
        except config.ConfigException as error:
            raise ArcadeqError(f"Cannot find a cluster: {error}") from None

    def replicas(self, service: str) -> int:
        return int(self._scale_request("read", service).spec.replicas or 0)

    def scale(self, service: str, replicas: int) -> None:
        self._scale_request("patch", service, body={"spec": {"replicas": replicas}})

    def make_secrets(self) -> bool:
        """Whether they are new. Those that exist are kept."""
        secret = secrets.token_hex(32)
        values = {"secret": secret, "token": Secret(secret).client_token, "grafana-password": secrets.token_hex(16)}
        body = {"metadata": {"name": SECRET_NAME}, "stringData": values}
        with self._explained():
            try:
                client.CoreV1Api().create_namespaced_secret(self._namespace, body, _request_timeout=REQUEST_SECONDS)
            except client.ApiException as error:
                if error.status != HTTPStatus.CONFLICT:
                    raise
                return False
        return True

    def secret(self) -> str:
        with self._explained():
            found = client.CoreV1Api().read_namespaced_secret(
                SECRET_NAME, self._namespace, _request_timeout=REQUEST_SECONDS
            )
        if "secret" not in (found.data or {}):
            raise ArcadeqError(f"The Secret {SECRET_NAME} in the namespace {self._namespace} has no key `secret`.")
        return base64.b64decode(found.data["secret"]).decode().strip()

    @contextlib.contextmanager
    def address_of(self, service: str) -> Iterator[str]:
        """The gRPC address of one of a service's pods, as seen from here. This process takes on their secret."""
        if self._inside:
            yield f"{service}:{GRPC_PORT}"
            return
        with self._explained():
            pods = client.CoreV1Api().list_namespaced_pod(
                self._namespace,
                label_selector=f"app.kubernetes.io/component={service}",
                _request_timeout=REQUEST_SECONDS,
            )
        running = [pod for pod in pods.items if pod.status.phase == "Running" and not pod.metadata.deletion_timestamp]
        if not running:
            raise ArcadeqError(f"No {service} pod is running in the namespace {self._namespace}.")
        os.environ[SECRET] = self.secret()

        def forward(local: socket.socket, *_: object) -> None:
            connect = client.CoreV1Api().connect_get_namespaced_pod_portforward
            with contextlib.suppress(OSError, client.ApiException):  # gRPC sees the connection end, and says so
                tunnel = portforward(connect, running[0].metadata.name, self._namespace, ports=str(GRPC_PORT))
                with contextlib.closing(tunnel.socket(GRPC_PORT)) as remote:
                    _splice(local, remote)

        with _Forwarder(("127.0.0.1", 0), forward) as server:  # type: ignore[arg-type]
            threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
            try:
                yield f"127.0.0.1:{server.server_address[1]}"
            finally:
                server.shutdown()

    def _scale_request(self, verb: str, service: str, **arguments: Any) -> Any:
        if service not in SCALABLE:
            raise ArcadeqError(f"{service!r} cannot be scaled. Choose {', '.join(SCALABLE)}.")
        request = getattr(client.AppsV1Api(), f"{verb}_namespaced_{SCALABLE[service]}_scale")
        with self._explained():
            return request(service, self._namespace, **arguments, _request_timeout=REQUEST_SECONDS)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except client.ApiException as error:
            reason = json.loads(error.body)["message"] if str(error.body).startswith("{") else error.reason
            raise ArcadeqError(f"In the namespace {self._namespace}, Kubernetes says: {reason}") from None
        except HTTPError as error:
            raise ArcadeqError(f"Cannot reach the cluster: {error}") from None


class _Forwarder(socketserver.ThreadingTCPServer):
    daemon_threads = True


def _splice(local: socket.socket, remote: socket.socket) -> None:
    with contextlib.suppress(ConnectionError):
        while (source := select.select([local, remote], [], [])[0][0]) and (data := source.recv(1 << 16)):
            (remote if source is local else local).sendall(data)
    # Closing with unread data would reset the tunnel, whose thread then prints a traceback.
    remote.shutdown(socket.SHUT_WR)
    while remote.recv(1 << 16):
        pass
