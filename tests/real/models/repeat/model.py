"""A decoupled model that answers each request three times, 5 ms apart."""

import time

import triton_python_backend_utils as triton


class TritonPythonModel:
    def execute(self, requests):
        for request in requests:
            sender = request.get_response_sender()
            for _ in range(3):
                time.sleep(0.005)
                sender.send(
                    triton.InferenceResponse([triton.Tensor("OUTPUT0", request.inputs()[0].as_numpy())])
                )
            sender.send(flags=triton.TRITONSERVER_RESPONSE_COMPLETE_FINAL)
