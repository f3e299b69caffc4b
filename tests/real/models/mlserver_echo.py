"""An MLServer model that decodes its first input, which must be rows of four numbers, and returns it."""

from mlserver import MLModel
from mlserver.codecs import NumpyCodec
from mlserver.types import InferenceResponse


class Echo(MLModel):
    async def predict(self, request):
        rows = NumpyCodec.decode_input(request.inputs[0]).reshape(-1, 4)
        return InferenceResponse(model_name=self.name, outputs=[NumpyCodec.encode_output("y", rows)])
