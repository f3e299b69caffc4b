"""Writes a llama with one layer and random weights, which can say only letters: tiny_llama.py FILE"""

import string
import sys

import gguf
import numpy

WIDTH, HIDDEN = 32, 64
letters = [prefix + letter for prefix in ("", "\u2581") for letter in string.ascii_lowercase]
tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), "\u2581", *letters]
kinds = gguf.TokenType

writer = gguf.GGUFWriter(sys.argv[1], "llama")
writer.add_context_length(4096)
writer.add_embedding_length(WIDTH)
writer.add_feed_forward_length(HIDDEN)
writer.add_block_count(1)
writer.add_head_count(1)
writer.add_layer_norm_rms_eps(1e-5)
writer.add_tokenizer_model("llama")
writer.add_token_list(tokens)
writer.add_token_scores([0.0] * len(tokens))
writer.add_token_types(
    [kinds.UNKNOWN, *[kinds.CONTROL] * 2, *[kinds.BYTE] * 256, *[kinds.NORMAL] * (1 + len(letters))]
)

random = numpy.random.default_rng(0)
shapes = {f"blk.0.attn_{name}": (WIDTH, WIDTH) for name in ("q", "k", "v", "output")}
shapes |= {
    "blk.0.ffn_gate": (HIDDEN, WIDTH),
    "blk.0.ffn_up": (HIDDEN, WIDTH),
    "blk.0.ffn_down": (WIDTH, HIDDEN),
}
weights = {name: random.normal(0, 0.02, shape) for name, shape in shapes.items()}
weights |= {name: numpy.ones(WIDTH) for name in ("blk.0.attn_norm", "blk.0.ffn_norm", "output_norm")}
# Every state points one way, and only letters score in that direction.
weights["token_embd"] = random.normal(1, 0.1, (len(tokens), WIDTH))
weights["output"] = numpy.array([[token in letters] * WIDTH for token in tokens])
for name, values in weights.items():
    writer.add_tensor(f"{name}.weight", values.astype(numpy.float32))
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
