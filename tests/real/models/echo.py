"""A Triton model that returns each INPUTn as OUTPUTn, after the model's parameter "delay_s"."""

import json
import time

import triton_python_backend_utils as triton


class TritonPythonModel:
    def initialize(self, arguments):
        parameters = json.loads(arguments["model_config"])["parameters"]
        self.delay_s = float(parameters.get("delay_s", {}).get("string_value", 0))

    def execute(self, requests):
        time.sleep(self.delay_s)
        return [
            triton.InferenceResponse(
                [triton.Tensor(t.name().replace("IN", "OUT"), t.as_numpy()) for t in request.inputs()]
            )
            for request in requests
        ]
