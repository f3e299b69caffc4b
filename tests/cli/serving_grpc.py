"""The scripted model on a real gRPC server. Messages are coded here, by KServe's field numbers."""

import contextlib
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from protobuf import field, varint

STAGE_NUMBERS = {
    "success": 1,
    "queue": 3,
    "compute_input": 4,
    "compute_infer": 5,
    "compute_output": 6,
    "cache_hit": 7,
}


def encode(*fields):
    return b"".join(field(number, value) for number, value in fields)


def read_varint(data, at):
    end = next(index for index in range(at, at + 10) if data[index] < 128) + 1
    return sum((byte & 127) << 7 * place for place, byte in enumerate(data[at:end])), end


def decode(data):
    fields, at = defaultdict(list), 0
    while at < len(data):
        key, at = read_varint(data, at)
        value, at = read_varint(data, at)
        if key & 7 == 2:
            value, at = data[at : at + value], at + value
        fields[key >> 3].append(value)
    return fields


def text(fields, number):
    return b"".join(fields[number]).decode()


def decode_shape(items):
    shape = []
    for item in items:
        packed, at = item if isinstance(item, bytes) else varint(item), 0
        while at < len(packed):
            size, at = read_varint(packed, at)
            shape.append(size)
    return shape


def decode_parameters(entries):
    parameters = {}
    for entry in map(decode, entries):
        ((kind, (value,)),) = decode(entry[2][0]).items()
        parameters[text(entry, 1)] = {1: bool, 2: lambda n: n - (n >> 63 << 64), 3: bytes.decode, 5: int}[
            kind
        ](value)
    return parameters


def encode_tensor(name, datatype, shape):
    return encode((1, name), (2, datatype), (3, b"".join(map(varint, shape))))


class Service:
    def __init__(self, model):
        self.model, self.server = model, None

    def ServerMetadata(self, *_):
        return encode(*((3, name) for name in self.model.extensions))

    def ModelMetadata(self, message, context):
        if text(decode(message), 1) != "m":
            context.abort(grpc.StatusCode.NOT_FOUND, "no such thing")
        lists = (4, self.model.tensors("INPUT")), (5, self.model.tensors("OUTPUT"))
        return encode(*((number, encode_tensor(**tensor)) for number, tensors in lists for tensor in tensors))

    def ModelConfig(self, message, context):
        if not self.model.is_triton:
            context.abort(grpc.StatusCode.UNIMPLEMENTED, "")
        config = self.model.config_of(text(decode(message), 1))
        steps = [
            (1, encode((1, step["model_name"]), (2, -1)))
            for step in config.get("ensemble_scheduling", {}).get("step", [])
        ]
        known = {
            "max_batch_size": (4, config.get("max_batch_size")),
            "sequence_batching": (13, b""),
            "ensemble_scheduling": (15, encode(*steps)),
            "model_transaction_policy": (19, encode((1, 1))),
            "response_cache": (24, encode((1, 1))),
        }
        return encode((1, encode(*(known[key] for key in config))))

    def ModelStatistics(self, *_):
        def entry(model):
            stages = (
                (STAGE_NUMBERS[name], encode((1, stage["count"]), (2, stage["ns"])))
                for name, stage in model["inference_stats"].items()
            )
            return encode(
                (1, model["name"]),
                (2, model["version"]),
                (4, model["inference_count"]),
                (5, model["execution_count"]),
                (6, encode(*stages)),
            )

        return encode(*((1, entry(model)) for model in self.model.statistics()))

    def SystemSharedMemoryRegister(self, message, _):
        fields = decode(message)
        self.model.regions[text(fields, 1)] = Path("/dev/shm" + text(fields, 2))
        return b""

    def SystemSharedMemoryUnregister(self, message, _):
        del self.model.regions[text(decode(message), 1)]
        return b""

    def read_input(self, tensor, raw):
        place = decode_parameters(tensor[4])
        if place:
            region = self.model.regions[place["shared_memory_region"]].read_bytes()
            data = region[place.get("shared_memory_offset", 0) :][: place["shared_memory_byte_size"]]
        return text(tensor, 2), decode_shape(tensor[3]), data if place else raw.pop(0)

    def infer(self, message, context):
        """The fault, the start of a response, and its outputs."""
        fields = decode(message)
        inputs = {text(tensor, 1): self.read_input(tensor, fields[7]) for tensor in map(decode, fields[5])}
        fault = self.model.take(
            inputs=inputs,
            parameters=decode_parameters(fields[4]),
            version=text(fields, 2),
            headers=dict(context.invocation_metadata()),
            peer=context.peer(),
            regions=list(self.model.regions.values()),
        )
        if fault == "die":
            self.server.stop(None)
        outputs = [
            (5, encode_tensor(name.replace("IN", "OUT"), *tensor[:2])) for name, tensor in inputs.items()
        ]
        outputs += [(6, tensor[2]) for tensor in inputs.values()]
        return fault, encode((1, "m"), (3, text(fields, 3))), encode(*outputs)

    def ModelInfer(self, message, context):
        fault, head, outputs = self.infer(message, context)
        if fault == "error":
            context.abort(
                grpc.StatusCode.UNAVAILABLE,
                f"busy \x1b[31m {dict(context.invocation_metadata()).get('token', '')}",
            )
        if fault == "reset":
            context.cancel()
        return b"\x0a\xff" if fault == "malformed" else head + outputs

    def ModelStreamInfer(self, messages, context):
        def final(value):
            return encode((4, encode((1, "triton_final_response"), (2, encode((1, value))))))

        for message in messages:
            fault, head, outputs = self.infer(message, context)
            if fault:
                yield encode((1, "busy"), (2, head))
            elif "model_transaction_policy" not in self.model.config:
                yield encode((2, head + outputs))
            else:
                for response in [final(0) + outputs] * 3 + [final(1)]:
                    yield encode((2, head + response))
                    threading.Event().wait(0.03)


@contextlib.contextmanager
def serve_grpc(model, certificates=None, wants_client=False, options=None, compression=None):
    """Gives the arguments that lead laptime to the model."""
    service = Service(model)
    handlers = {
        name: (
            grpc.stream_stream_rpc_method_handler if "Stream" in name else grpc.unary_unary_rpc_method_handler
        )(getattr(service, name))
        for name in dir(service)
        if name[0].isupper()
    }
    options = {"grpc.so_reuseport": 0} | (options or {})
    server = service.server = grpc.server(
        ThreadPoolExecutor(64),
        [grpc.method_handlers_generic_handler("inference.GRPCInferenceService", handlers)],
        options=list(options.items()),
        compression=compression,
    )
    if certificates:
        key, chain, client = (
            (certificates / name).read_bytes() for name in ("server.key", "server.pem", "client.pem")
        )
        port = server.add_secure_port(
            "127.0.0.1:0",
            grpc.ssl_server_credentials([(key, chain)], client if wants_client else None, wants_client),
        )
    else:
        port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield [
            "-m",
            "m",
            "-i",
            "gRPC",
            "-u",
            f"127.0.0.1:{port}",
            *(["--ssl-grpc-use-ssl"] if certificates else []),
        ]
    finally:
        model.ended.set()
        server.stop(None).wait()
