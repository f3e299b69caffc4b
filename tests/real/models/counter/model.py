"""A sequence model that refuses a request of a sequence that is not open, and a start of one that is."""

import numpy as np
import triton_python_backend_utils as triton


class TritonPythonModel:
    def initialize(self, _):
        self.lengths = {}

    def execute(self, requests):
        return [self.answer(request) for request in requests]

    def answer(self, request):
        sequence, flags = request.correlation_id(), request.flags()
        if bool(flags & triton.TRITONSERVER_REQUEST_FLAG_SEQUENCE_START) == (sequence in self.lengths):
            return triton.InferenceResponse([], triton.TritonError(f"sequence {sequence} is out of order"))
        length = self.lengths[sequence] = self.lengths.get(sequence, 0) + 1
        if flags & triton.TRITONSERVER_REQUEST_FLAG_SEQUENCE_END:
            del self.lengths[sequence]
        return triton.InferenceResponse([triton.Tensor("OUTPUT0", np.array([[length]], np.int32))])
