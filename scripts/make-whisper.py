"""Usage: make-whisper.py REPO OUT

Downloads a Whisper model from Hugging Face and writes it in whisper.cpp's format.
local-model.sh installs the packages that this needs.
"""

import json
import struct
import sys
from pathlib import Path

import numpy as np
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file

MAGIC = 0x67676D6C
SAMPLE_RATE, FFT_SIZE = 16000, 400

# What whisper.cpp calls each part of a tensor's name, in the order of replacement.
RENAMES = [
    ("model.", ""),
    ("layers.", "blocks."),
    ("self_attn_layer_norm", "attn_ln"),
    ("encoder_attn_layer_norm", "cross_attn_ln"),
    ("final_layer_norm", "mlp_ln"),
    ("self_attn", "attn"),
    ("encoder_attn", "cross_attn"),
    ("q_proj", "query"),
    ("k_proj", "key"),
    ("v_proj", "value"),
    ("out_proj", "out"),
    ("fc1", "mlp.0"),
    ("fc2", "mlp.2"),
    ("encoder.layer_norm", "encoder.ln_post"),
    ("decoder.layer_norm", "decoder.ln"),
    ("embed_positions.weight", "positional_embedding"),
    ("embed_tokens", "token_embedding"),
]


def integers(*values):
    return struct.pack(f"<{len(values)}i", *values)


def mel_filters(count):
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / step, count + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))
    bins = np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE)
    corners = zip(edges, edges[1:], edges[2:])
    return np.array([np.interp(bins, c, [0, 2 / (c[2] - c[0]), 0]) for c in corners], "<f4")


def vocabulary(folder):
    """The tokens as bytes. The checkpoint spells each unprintable byte as a letter from U+0100 on."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in printable]
    byte_of = {chr(b): b for b in printable} | {chr(256 + i): b for i, b in enumerate(others)}
    ids = json.loads((folder / "vocab.json").read_bytes())
    return [bytes(byte_of[letter] for letter in token) for token in sorted(ids, key=ids.get)]


def tensor(name, weights):
    for old, new in RENAMES:
        name = name.replace(old, new)
    half = weights.ndim > 1 and "positional" not in name
    if "conv" in name and weights.ndim == 1:
        weights = weights.reshape(-1, 1)
    header = integers(weights.ndim, len(name), half, *reversed(weights.shape))
    return header + name.encode() + weights.astype("<f2" if half else "<f4").tobytes()


def convert(repo, out):
    folder = Path(snapshot_download(repo, allow_patterns=["*.json", "model.safetensors"]))
    config = json.loads((folder / "config.json").read_bytes())
    shape = (
        "vocab_size max_source_positions d_model encoder_attention_heads encoder_layers "
        "max_target_positions d_model decoder_attention_heads decoder_layers num_mel_bins"
    )
    filters, tokens = mel_filters(config["num_mel_bins"]), vocabulary(folder)
    with open(out, "wb") as file:
        file.write(integers(MAGIC, *(config[key] for key in shape.split()), 1))
        file.write(integers(*filters.shape) + filters.tobytes())
        file.write(integers(len(tokens)) + b"".join(integers(len(t)) + t for t in tokens))
        for name, weights in load_file(folder / "model.safetensors").items():
            if name != "proj_out.weight":  # It repeats the token embedding.
                file.write(tensor(name, weights))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(*sys.argv[1:])
