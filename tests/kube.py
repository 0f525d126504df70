"""A cluster that a test was given, and k8s/ applied to it with only images and sizes changed."""

import base64
import contextlib
import json
import os
import re
import subprocess
from pathlib import Path

from rig import arcadeq

K8S = Path(__file__).parents[1] / "k8s"
OUR_IMAGES = ("arcadeq", "arcadeq-env-server")


class Kube:
    def __init__(self, kubeconfig, image_pattern, scratch):
        self._kubeconfig, self._image_pattern, self._scratch = str(kubeconfig), image_pattern, scratch
        self._kubectl = ["kubectl", "--kubeconfig", self._kubeconfig, "--namespace=arcadeq"]

    def kubectl(self, *arguments):
        done = subprocess.run([*self._kubectl, *map(str, arguments)], capture_output=True, text=True, timeout=400)
        assert done.returncode == 0, done.stderr
        assert "PodSecurity" not in done.stderr
        return done.stdout

    def apply(self, folder="."):
        images = {name: name for name in OUR_IMAGES} | {"docker.io/prom/prometheus": "prometheus"}
        small = [{"op": "replace", "path": "/spec/template/spec/containers/0/resources/requests/cpu", "value": "100m"}]
        overlay = {
            "resources": [os.path.relpath(K8S / folder, self._scratch)],
            "images": [
                {
                    "name": name,
                    **dict(zip(("newName", "newTag"), self._image_pattern.format(short).rsplit(":", 1), strict=True)),
                }
                for name, short in images.items()
            ],
            "patches": [{"target": {"kind": "Deployment|StatefulSet"}, "patch": json.dumps(small)}],
            "replicas": [] if folder == "overlays/serve" else [{"name": "grafana", "count": 0}],
        }
        (self._scratch / "kustomization.yaml").write_text(json.dumps(overlay))
        self.kubectl("apply", "--kustomize", self._scratch)

    def pods(self, component=None):
        """Those that are not being deleted."""
        selector = f"app.kubernetes.io/component{f'={component}' if component else ''}"
        pods = json.loads(self.kubectl("get", "pods", "--selector", selector, "--output=json"))["items"]
        return [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]

    def are_ready(self, component, count):
        statuses = [(pod["status"].get("containerStatuses") or [{}])[0] for pod in self.pods(component)]
        return [status.get("ready") for status in statuses] == [True] * count

    def secrets(self):
        data = json.loads(self.kubectl("get", "secret/arcadeq", "--output=json"))["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def arcadeq(self, *arguments, **options):
        return arcadeq("cluster", *arguments, env={"KUBECONFIG": self._kubeconfig}, **options)

    def status(self):
        """None while the learner is away."""
        done = self.arcadeq("status", "--json", check=False)
        return None if done.returncode else json.loads(done.stdout)

    def python(self, code):
        """Run code in a pod, which sees the cluster's Services."""
        return self.kubectl("exec", self.pods("env-server")[0]["metadata"]["name"], "--", "python", "-c", code)

    @contextlib.contextmanager
    def forwarded(self, service, port):
        command = [*self._kubectl, "port-forward", f"service/{service}", f":{port}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as forward:
            try:
                yield re.search(r"127\.0\.0\.1:\d+", forward.stdout.readline())[0]
            finally:
                forward.terminate()
